"""These tests run on an installed wheel: see `./dev wheel`."""

import subprocess
import sys
from pathlib import Path

import pytest
import verilane


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def command():
    def run(*arguments, **options):
        program = Path(sys.executable).with_name("verilane")
        return subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, **options)

    return run


@pytest.fixture(scope="session")
def gadget():
    return verilane.compile(Path(__file__).with_name("gadget.sv"))


@pytest.fixture
def simulator(gadget):
    return verilane.Simulator(gadget, lanes=3, backend="interp")

"""Runs the programs under measurement, and reads their times."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "tests/data/syllables"

Command = Sequence[str | Path]


@dataclass
class Run:
    output: str
    seconds: dict[str, float]  # By timing scope; "process" is taken from outside.


def capture(command: Command, stdin: str = "") -> subprocess.CompletedProcess[str]:
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed with status {result.returncode}:\n{result.stderr}")
    return result


def reported(command: Command) -> Run:
    """Runs a program that takes --report."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.json"
        start = time.perf_counter()
        output = capture([*command, "--report", path]).stdout
        process = time.perf_counter() - start
        report = json.loads(path.read_text())
    return Run(output, {**report["seconds"], "process": process})


def best(runs: Sequence[Run]) -> dict[str, float]:
    return {scope: min(run.seconds[scope] for run in runs) for scope in runs[0].seconds}


def available(build: Path, backends: Sequence[str]) -> list[str]:
    def works(backend: str) -> bool:
        command: Command = [build / "bin/syllables", "--backend", backend, SAMPLES / "tiny.in"]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0

    return [backend for backend in backends if works(backend)]

"""Runs the program in a scratch folder, as a user would."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77


def installed(requirement: str, packages: Path, with_dependencies: bool = False) -> Path | None:
    """The folder with that package from PyPI in it, or None if it cannot be had."""
    folder = packages / requirement
    if not folder.exists():
        packages.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=packages) as scratch:
            target = Path(scratch, "target")
            pip = [
                sys.executable,
                "-m",
                "pip",
                "install",
                "--no-compile",
                "--retries=1",
                f"--target={target}",
            ]
            pip += [] if with_dependencies else ["--no-deps"]
            if subprocess.run([*pip, *requirement.split()], capture_output=True).returncode != 0:
                return None
            target.rename(folder)
    return folder


def require(requirement: str, with_dependencies: bool = False) -> Path:
    """The same, or else the whole test is skipped."""
    folder = installed(requirement, Path(os.environ["VERILANE_PACKAGES"]), with_dependencies)
    if folder is None:
        print(f"skipped, since {requirement} cannot be installed")
        sys.exit(SKIPPED)
    return folder


class UserCase(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return name

    def verilane(self, *words: object, status: int = 0) -> subprocess.CompletedProcess[str]:
        command = [os.environ["VERILANE_PROGRAM"], *map(str, words)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout[-2000:] + done.stderr[-2000:])
        return done

"""Running programs, and what they cost."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


class BenchError(Exception):
    """A step failed, or two simulators disagree."""


@dataclass(frozen=True)
class Finished:
    output: str
    cpu_seconds: float  # Its own and its children's, so other work on the machine hardly changes it.
    wall_seconds: float
    peak_bytes: int  # Resident, of the largest process.


def run(
    arguments: Sequence[object], directory: Path | None = None, environment: Mapping[str, str] | None = None
) -> Finished:
    command = [str(argument) for argument in arguments]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        try:
            process = subprocess.Popen(
                command,
                cwd=directory,
                env={**os.environ, **(environment or {})},
                stdout=output,
                stderr=messages,
            )
        except OSError as error:
            raise BenchError(f"cannot start {command[0]}: {error.strerror}") from error
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        wall_seconds = time.perf_counter() - start
        output.seek(0)
        messages.seek(0)
        if process.returncode != 0:
            said = (output.read() + messages.read())[-4000:]
            raise BenchError(f"{' '.join(command)} ended with status {process.returncode}\n{said}")
        return Finished(output.read(), usage.ru_utime + usage.ru_stime, wall_seconds, usage.ru_maxrss * 1024)

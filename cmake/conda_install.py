"""Installs packages from conda-forge with no conda tool: conda_install.py PREFIX SPEC...

What PREFIX holds besides these and their dependencies is removed.
Each package's licences are put in PREFIX/licenses/NAME, for whoever passes its files on.
"""

import asyncio
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

RATTLER = "py-rattler==0.30.*"  # As in pyproject.toml.


def rerun_with_rattler() -> int:
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python = Path(folder, "bin/python")
        pip: list[str | Path] = [
            python,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--disable-pip-version-check",
            RATTLER,
        ]
        return subprocess.call(pip) or subprocess.call([python, *sys.argv])


async def install(prefix: Path, specs: list[str]) -> None:
    import rattler

    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)
    for path in prefix.glob("conda-meta/*.json"):
        record = rattler.PrefixRecord.from_path(path)
        licenses = Path(record.extracted_package_dir or prefix, "info/licenses")
        if licenses.is_dir():
            shutil.copytree(licenses, prefix / "licenses" / record.name.normalized, dirs_exist_ok=True)


if __name__ == "__main__":
    if importlib.util.find_spec("rattler") is None:
        sys.exit(rerun_with_rattler())
    asyncio.run(install(Path(sys.argv[1]).absolute(), sys.argv[2:]))
    os._exit(0)  # py-rattler's threads can crash an interpreter that is shutting down.

"""Installs packages from conda-forge with no conda tool: conda_install.py PREFIX SPEC...

Each package's licences are put in PREFIX/licenses/NAME, for whoever passes its files on.
"""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, specs: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)
    for path in prefix.glob("conda-meta/*.json"):
        record = rattler.PrefixRecord.from_path(path)
        licenses = Path(record.extracted_package_dir or prefix, "info/licenses")
        if licenses.is_dir():
            shutil.copytree(licenses, prefix / "licenses" / record.name.normalized, dirs_exist_ok=True)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]).absolute(), sys.argv[2:]))
    os._exit(0)  # py-rattler's threads can crash an interpreter that is shutting down.

"""The benchmark's designs, as designs/designs.json lists them."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
DESIGNS = BENCH / "designs"


@dataclass(frozen=True)
class Design:
    """An entry of designs.json; designs/README.md explains the keys."""

    name: str
    top: str
    files: list[str]
    package: dict[str, Any] = field(default_factory=dict)
    image: dict[str, str] = field(default_factory=dict)
    vectors: dict[str, str] = field(default_factory=dict)
    reset_cycles: int = 4
    array_cycles: int = 0

    def source_arguments(self, cores: Path) -> list[str]:
        """The files and folders, spelled as verilane, Verilator and slang all take them."""
        root = cores / self.package.get("root", "")
        arguments = [f"-I{root / folder}" for folder in self.package.get("include_dirs", [])]
        for folder in self.package.get("library_dirs", []):
            arguments += ["-y", str(root / folder)]
        arguments += [str(root / file) for file in self.package.get("files", [])]
        return arguments + [str((DESIGNS / file).resolve()) for file in self.files]


def all_designs() -> list[Design]:
    return [Design(**entry) for entry in json.loads((DESIGNS / "designs.json").read_text())]

"""verilane for targets that name a tool and no flow. The wheel installs this as edalize/verilane.py."""

from pathlib import Path
from typing import Any

from edalize.edatool import Edatool
from edalize.tools.verilane import DESCRIPTION, OPTIONS, file_list, sim_command


class Verilane(Edatool):  # type: ignore[misc]
    argtypes = ("plusarg", "vlogdefine", "vlogparam")

    @classmethod
    def get_doc(cls, api_ver: int) -> dict[str, Any]:
        doc: dict[str, Any] = {"description": DESCRIPTION, "members": [], "lists": []}
        for name, option in OPTIONS.items():
            entry = {"name": name, "type": "String", "desc": option["desc"]}
            doc["lists" if option.get("list") else "members"].append(entry)
        return doc

    def configure_main(self) -> None:
        Path(self.work_root, f"{self.name}.f").write_text(file_list(self))

    def build_main(self, target: str | None = None) -> None:
        """verilane compiles as it runs."""

    def run_main(self) -> None:
        self._run_tool(*sim_command(self))

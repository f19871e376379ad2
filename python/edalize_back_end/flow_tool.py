"""verilane for Edalize's `sim` flow. The wheel installs this as edalize/tools/verilane.py."""

import os
import re
import shlex
import shutil
import sys
from typing import Any, ClassVar

from edalize.tools.edatool import Edatool
from edalize.utils import EdaCommands

DESCRIPTION = "verilane runs a Verilog test bench on many seeds at once"
OPTIONS: dict[str, dict[str, Any]] = {
    "seeds": {"type": "int", "desc": "How many seeds to run"},
    "timescale": {"type": "str", "desc": "The time scale of modules that have none, such as 1ns/1ps"},
    "verilane_options": {"type": "str", "desc": "More options for verilane sim", "list": True},
}
SOURCE_TYPES = ("verilogSource", "systemVerilogSource", "cSource", "cppSource")


def setting(name: str, value: str | float, quote: str = "") -> str:
    if isinstance(value, str):
        return f"{name}={quote}{value}{quote}"
    return f"{name}={int(value) if isinstance(value, bool) else value}"


def file_list(tool: Any) -> str:
    """The design of a tool of either of Edalize's interfaces, for `verilane sim -f`."""
    words = [word for top in tool.toplevel.split() for word in ("-s", top)]
    if timescale := tool.tool_options.get("timescale"):
        words.append(f"--timescale={timescale}")
    words += ["-D" + setting(name, value) for name, value in tool.vlogdefine.items()]
    words += ["-G" + setting(name, value, '"') for name, value in tool.vlogparam.items()]
    for file in tool.files:
        if not file.get("file_type", "").startswith(SOURCE_TYPES):
            continue
        folder = file.get("include_path") or os.path.dirname(file["name"]) or "."
        if not file.get("is_include_file"):
            words.append(os.path.join(".", file["name"]))
        else:
            words += [f"-I{folder}"] if "erilog" in file["file_type"] else [f"-CFLAGS=-I{folder}"]
    return "".join(re.sub(r"""([\s"'\\$])""", r"\\\1", word) + "\n" for word in words)


def sim_command(tool: Any) -> tuple[str, list[str]]:
    """The program and its arguments. That of this environment comes first, which need not be active."""
    program = shutil.which("verilane", path=os.path.dirname(sys.executable)) or "verilane"
    words = ["sim", "-f", f"{tool.name}.f"]
    words += ["+" + setting(name, value) for name, value in tool.plusarg.items()]
    if seeds := tool.tool_options.get("seeds"):
        words += ["--seeds", str(seeds)]
    return program, words + [
        word for entry in tool.tool_options.get("verilane_options", []) for word in shlex.split(entry)
    ]


class Verilane(Edatool):  # type: ignore[misc]
    description = DESCRIPTION
    TOOL_OPTIONS: ClassVar[dict[str, dict[str, Any]]] = OPTIONS

    def setup(self, edam: dict[str, Any]) -> None:
        super().setup(edam)
        unused = [file for file in self.files if not file.get("file_type", "").startswith(SOURCE_TYPES)]
        self.edam = {**edam, "files": unused}
        # There is nothing to build: verilane compiles as it runs, and has a cache of its own.
        self.commands = EdaCommands()
        self.commands.add([], ["sources"], [f"{self.name}.f"])
        self.commands.set_default_target("sources")

    def write_config_files(self) -> None:
        self.update_config_file(f"{self.name}.f", file_list(self))

    def run(self) -> tuple[str, list[str], str]:
        return *sim_command(self), self.work_root

"""Elaborated designs."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from verilane import _native
from verilane.errors import DesignWarning, Diagnostic

StrPath: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class SignalInfo:
    name: str
    width: int
    is_signed: bool


@dataclass(frozen=True)
class MemoryInfo:
    name: str
    width: int
    depth: int
    first_index: int
    """The source's index of word 0."""


class CompiledDesign:
    """Made by `compile`. Any number of threads and simulators may use it."""

    def __init__(self, native: _native.Design) -> None:
        self._native = native
        self.top = native.top()
        self.inputs = {row[0]: SignalInfo(*row) for row in native.inputs()}
        self.outputs = {row[0]: SignalInfo(*row) for row in native.outputs()}
        self.signals = {row[0]: SignalInfo(*row) for row in native.signals()}
        self.memories = {row[0]: MemoryInfo(*row) for row in native.memories()}
        self.warnings: list[Diagnostic] = native.warnings()

    def save(self, path: StrPath) -> None:
        """Writes a `.vlane` file, which `compile` reads without the sources."""
        self._native.save(path)


def compile(
    files: StrPath | Sequence[StrPath] = (),
    *,
    top: str | None = None,
    parameters: Mapping[str, int | str] | None = None,
    defines: Mapping[str, int | str] | None = None,
    include_dirs: Sequence[StrPath] = (),
    library_dirs: Sequence[StrPath] = (),
    arguments: Sequence[str] = (),
    undefines: Sequence[str] = (),
    plusargs: Sequence[str] = (),
) -> CompiledDesign:
    """Reads Verilog files, or one `.vlane` file.

    A parameter or a macro is an integer or Verilog text. `arguments` are more of the command's, such as `-f`.
    A plusarg may be given with its `+` or without.
    """
    words = design_words(files, top, parameters, defines, include_dirs, library_dirs, undefines, plusargs)
    design = CompiledDesign(_native.Design.open([*words, *arguments]))
    for warning in design.warnings:
        warnings.warn(str(warning), DesignWarning, stacklevel=2)
    return design


def design_words(
    files: StrPath | Sequence[StrPath],
    top: str | None,
    parameters: Mapping[str, int | str] | None,
    defines: Mapping[str, int | str] | None,
    include_dirs: Sequence[StrPath],
    library_dirs: Sequence[StrPath],
    undefines: Sequence[str],
    plusargs: Sequence[str],
) -> list[str]:
    """As a command line has them."""
    words = [_path_word(file) for file in _paths(files)]
    if top is not None:
        words += ["--top", top]
    for option, settings in (("-G", parameters), ("-D", defines)):
        for name, value in (settings or {}).items():
            words += [option, f"{name}={value if isinstance(value, str) else _literal(value)}"]
    for option, folders in (("-I", include_dirs), ("-y", library_dirs)):
        for folder in _paths(folders):
            words += [option, folder]
    words += [f"-U{name}" for name in as_list(undefines)]
    words += [f"+{plusarg.removeprefix('+')}" for plusarg in as_list(plusargs)]
    return words


def _paths(paths: StrPath | Sequence[StrPath]) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def as_list(words: Sequence[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _path_word(path: str) -> str:
    return f"./{path}" if path.startswith(("-", "+")) else path


def _literal(number: int) -> str:
    """An unsized Verilog number has only 32 bits."""
    value = int(number)
    if -(1 << 31) <= value < 1 << 31:
        return str(value)
    return f"{'-' if value < 0 else ''}{value.bit_length() + 1}'sh{abs(value):x}"

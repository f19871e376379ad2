"""Diagnostics, and the exceptions that carry them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    name: str
    """Stable, such as "comb-loop"."""
    where: str
    """FILE:LINE, or empty."""
    message: str
    detail: str
    help: str
    text: str
    """All of it, as the command prints it."""

    def __str__(self) -> str:
        return self.text.rstrip("\n")


class Error(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


class InputError(Error, ValueError):
    """Bad usage or input, or a construct that verilane refuses."""


class ToolError(Error, RuntimeError):
    """A missing or failing tool or device, or a fault of verilane's."""


class DesignWarning(UserWarning):
    """Something doubtful in the Verilog."""


def input_error(name: str, message: str) -> InputError:
    return InputError(Diagnostic(name, "", message, "", "", f"error: {message} [{name}]"))

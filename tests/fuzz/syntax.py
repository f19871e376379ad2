"""Verilog as a tree of text, with just enough structure for the reducer to shrink it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

# Where Verilog gives x, verilane gives 0. These macros spell that rule out for the references alone, so
# that they check it too, and no x spreads through a comparison.
MACROS = {
    "WHERE(undefined, value)": ("__slang__", "", "(undefined) ? (value) :"),
    "INSTEAD(undefined, statements)": ("__slang__", "", "if (undefined) begin statements end else"),
    "ZEROED": ("__slang__", "", "= 0"),
    "DONT_CARE": ("__slang__", "'x", "'0"),
    "HINT(keyword)": ("__slang__", "keyword", ""),
    # Verilator often widens or cuts an index wrongly, so only Icarus reads an awkward one as it is written.
    "INDEX(text, value)": ("VERILATOR", "int'(value)", "text"),
    # Icarus misreads the amount of a compound shift if it is signed, or wider than the target.
    "SHIFT(compound, spelled_out)": ("__ICARUS__", "spelled_out", "compound"),
}


class Role(Enum):
    FIXED = auto()
    EXPRESSION = auto()  # Any other expression may take its place.
    STATEMENT = auto()  # Likewise.
    LIST = auto()  # Any child may be left out.


@dataclass(frozen=True, eq=False)
class Node:
    template: str  # @0, @1 and so on stand for the children. In a list, it is the text between them.
    children: tuple["Node", ...] = ()
    role: Role = Role.FIXED
    declares: str = ""  # The node may go if nothing else mentions this name.

    @cached_property
    def text(self) -> str:
        if self.role is Role.LIST:
            return self.template.join(child.text for child in self.children)
        return re.sub(r"@(\d+)", lambda match: self.children[int(match[1])].text, self.template)


def fixed(template: str, *children: Node, declares: str = "") -> Node:
    return Node(template, children, Role.FIXED, declares)


def expression(template: str, *children: Node) -> Node:
    return Node(template, children, Role.EXPRESSION)


def statement(template: str, *children: Node) -> Node:
    return Node(template, children, Role.STATEMENT)


def listed(children: Iterable[Node], separator: str = "\n") -> Node:
    return Node(separator, tuple(children), Role.LIST)


def block(statements: Iterable[Node]) -> Node:
    return statement("begin\n@0\nend", listed(statements))


def macro_definitions(text: str) -> str:
    """Defines the macros that the text uses."""
    return "".join(
        f"`ifdef {tool}\n`define {head} {for_tool}\n`else\n`define {head} {for_others}\n`endif\n"
        for head, (tool, for_tool, for_others) in MACROS.items()
        if "`" + head.split("(")[0] in text
    )


def indented(text: str) -> str:
    lines, depth = [], 0
    for line in filter(None, text.splitlines()):
        opened = len(re.findall(r"\b(begin|module|function|task|case[xz]?|interface|package)\b", line))
        closed = len(re.findall(r"\bend(module|function|task|case|interface|package)?\b", line))
        lines.append("  " * (depth - line.startswith("end")) + line)
        depth += opened - closed
    return "\n".join(lines) + "\n"

"""Shrinks a design for as long as it still fails. Many candidates run at once, under one top module."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from .design import Design
from .syntax import Node, Role, expression, statement

Edit = tuple[Node, Node | None]  # A node, and what replaces it.
Judge = Callable[[Sequence[Design]], list[bool]]  # Which of these still fail.

CANDIDATES_AT_ONCE = 16
ZERO, ONE, NOTHING = expression("1'b0"), expression("1'b1"), statement("begin end")


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from walk(child)


def nearest(node: Node, role: Role) -> Iterator[Node]:
    for child in node.children:
        yield from [child] if child.role is role else nearest(child, role)


def edits_of(tree: Node) -> Iterator[Edit]:
    for node in walk(tree):
        if node.role is Role.LIST:
            yield from ((child, None) for child in node.children if not child.declares)
        elif node.role is not Role.FIXED:
            simplest = (ZERO, ONE) if node.role is Role.EXPRESSION else (NOTHING,)
            shorter = (*simplest, *nearest(node, node.role))
            yield from ((node, other) for other in shorter if len(other.text) < len(node.text))


def edited(node: Node, edits: dict[Node, Node | None]) -> Node:
    """Nodes that do not change stay the same objects, so an edit that was tried is known again."""
    replaced = (edits.get(child, child) for child in node.children)
    children = tuple(edited(child, edits) for child in replaced if child is not None)
    return node if children == node.children else replace(node, children=children)


def without_unused(tree: Node) -> Node:
    uses = Counter(re.findall(r"\w+", tree.text))
    unused: dict[Node, Node | None] = {
        node: None
        for node in walk(tree)
        if node.declares and uses[node.declares] == re.findall(r"\w+", node.text).count(node.declares)
    }
    return without_unused(edited(tree, unused)) if unused else tree


def is_whole(tree: Node) -> bool:
    """A statement that leaves its loop loses its counter, and a variable may not lose its only process."""
    text = tree.text
    counted = all(f" {i} = " in text for i in "ij" if re.search(rf"\b{i}\b", text))
    return counted and all(f"{name} = " in text for name in re.findall(r"\bc_[a-z]{2}\b", text))


def reduce(design: Design, still_fails: Judge) -> Design:
    def failing(trees: list[Node]) -> list[bool]:
        return still_fails([replace(design, name=f"try_{i}", tree=tree) for i, tree in enumerate(trees)])

    tree, tried = design.tree, set[tuple[str, str]]()
    while True:
        fresh: dict[tuple[str, str], tuple[Edit, Node]] = {}
        for old, new in edits_of(tree):
            key = old.text, new.text if new else ""
            if key not in tried and is_whole(result := without_unused(edited(tree, {old: new}))):
                fresh[key] = (old, new), result
        if not fresh:
            return replace(design, tree=tree, shown=())
        keys = sorted(fresh, key=lambda key: len(fresh[key][1].text))[:CANDIDATES_AT_ONCE]
        verdicts = failing([fresh[key][1] for key in keys])
        tried.update(key for key, fails in zip(keys, verdicts, strict=True) if not fails)
        good = [fresh[key][0] for key, fails in zip(keys, verdicts, strict=True) if fails]
        # Edits that each keep the failure may not do so together, so more and more of them are tried.
        joint = [without_unused(edited(tree, dict(reversed(good[: i + 1])))) for i in range(len(good))]
        verdicts = [True, *failing(joint[1:])]
        tree = min(
            (t for t, fails in zip(joint, verdicts, strict=False) if fails),
            key=lambda t: len(t.text),
            default=tree,
        )

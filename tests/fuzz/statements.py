"""Random procedural statements."""

from dataclasses import dataclass, replace

from .expressions import Scope
from .places import Index
from .syntax import Node, block, expression, fixed, listed, statement
from .variables import Variable


@dataclass(frozen=True)
class Process:
    """Makes statements that assign `blocking` with = and `deferred` with <=."""

    scope: Scope
    blocking: tuple[Variable, ...] = ()
    deferred: tuple[Variable, ...] = ()
    exits: tuple[str, ...] = ()  # Statements that leave the loop or the function around this point.

    def several(self, depth: int, most: int = 3) -> Node:
        return block(self.any(depth) for _ in range(self.scope.dice.randint(1, most)))

    def any(self, depth: int) -> Node:
        dice = self.scope.dice
        if depth <= 0:
            return self.assignment()
        return dice.call(
            (4, self.assignment),
            (3, lambda: self.conditional(depth - 1)),
            (2, lambda: self.case(depth - 1)),
            (1.5 * (len(self.scope.counters) < 2), lambda: self.loop(depth - 1)),
            (
                3 * bool(self.exits),
                lambda: statement(f"if (@0) {dice.choice(self.exits)}", self.scope.test()),
            ),
        )

    def assignment(self) -> Node:
        dice, selector = self.scope.dice, self.scope.selector
        target = dice.choice(self.blocking + self.deferred)
        operator, peers = ("=", self.blocking) if target in self.blocking else ("<=", self.deferred)
        place = selector.place(target, whole=0.5)
        if place.overhangs:  # Its bits may be written one by one, so the value must not read them.
            return statement(place.write(operator, self.scope.atom()))
        if dice.chance(0.03):
            return statement(place.write(operator, "`DONT_CARE"))
        other = dice.choice(peers)
        if other != target and not other.unpacked and not place.missing and dice.chance(0.15):
            if other.name not in place.text:
                place = replace(place, text=f"{{{other.name}, {place.text}}}")
        elif operator == "=" and (place.text == target.name or selector.beyond_icarus) and dice.chance(0.3):
            operator = dice.pick("+=", "-=", "*=", "&=", "|=", "^=", "<<=", ">>=", ">>>=")
            if operator[0] in "<>":
                operator = f"`SHIFT({operator}, = {place.text} {operator[:-1]})"
                return statement(place.write(operator, "@0"), self.scope.amount())
            if dice.chance(0.15) and place.text == target.name:
                return statement(f"{place.text}{dice.pick('++', '--')};")
        return statement(place.write(operator, "@0"), self.scope.any(dice.pick(0, 1, 1, 2)))

    def conditional(self, depth: int) -> Node:
        scope = self.scope
        if scope.dice.chance(0.5):
            return statement("if (@0) @1", scope.test(), self.several(depth, 2))
        return statement("if (@0) @1\nelse @2", scope.test(), self.several(depth, 2), self.any(depth))

    def case(self, depth: int) -> Node:
        scope, dice = self.scope, self.scope.dice
        width = dice.randint(1, 4)
        subject, is_signed = scope.few_bits(width), dice.chance(0.3)

        def number() -> Node:
            value = dice.getrandbits(width)
            # Verilator extends the sign of a signed label even if the comparison is unsigned.
            signed = (f"{width}'sd{value}", f"-{value}") * is_signed
            return fixed(dice.pick(str(value), *(signed or [f"{width}'d{value}"])))

        def variable() -> Node:
            return fixed(f"$unsigned({scope.atom()})")

        head, label = dice.call(
            (3, lambda: (f"case ({f'$signed({subject})' if is_signed else subject})", number)),
            (2, lambda: (f"casez ({subject})", lambda: fixed(scope.wildcard(width, dice.pick("?", "z"))))),
            (1, lambda: (f"casex ({subject})", lambda: fixed(scope.wildcard(width, "x?")))),
            (1, lambda: ("case (1'b1)", lambda: expression(scope.few_bits(1)))),
            (1, lambda: (f"case ({subject} + {scope.atom()})", variable)),
            (
                2 * scope.style.beyond_icarus,
                lambda: (f"case ({subject}) inside", lambda: scope.members(width)),
            ),
        )
        arms = [
            fixed("@0, @1: @2", label(), label(), self.any(depth))
            if dice.chance(0.2)
            else fixed("@0: @1", label(), self.any(depth))
            for _ in range(dice.randint(1, 4))
        ]
        if dice.chance(0.5):
            arms.insert(dice.pick(0, len(arms), len(arms)), fixed("default: @0", self.any(depth)))
        hint = dice.pick("", "", "", "`HINT(unique) ", "`HINT(priority) ", "`HINT(unique0) ")
        return statement(f"{hint}{head}\n@0\n@1\nendcase", arms[0], listed(arms[1:]))

    def loop(self, depth: int) -> Node:
        dice = self.scope.dice
        name, low = "ij"[len(self.scope.counters)], dice.pick(0, 0, 0, 1, -1)
        high = low + dice.randint(0, 3)
        scope = replace(self.scope, counters=(*self.scope.counters, Index(name, name, low, high)))
        head = dice.pick(
            f"int {name} = {low}; {name} <= {high}; {name}++",
            f"int {name} = {high}; {name} >= {low}; {name}--",
            f"integer {name} = {low}; {name} < {high + 1}; {name} = {name} + 2",
        )
        exits = (*self.exits, "break;", "continue;") if dice.chance(0.4) else self.exits
        return statement(f"for ({head}) @0", replace(self, scope=scope, exits=exits).several(depth, 2))

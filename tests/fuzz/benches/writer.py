"""Random benches: delays, forks, races, tasks and containers, around a little hardware.

Each `note` prints a value with the time and folds it into a checksum, which the last message holds. So a
lane's verdict alone shows whether all that it did came in the same order.
"""

from dataclasses import dataclass, replace

from ..dice import Dice

SLOTS = 64  # With no races, each thread acts only at times of its own, modulo this.


@dataclass(frozen=True)
class Place:
    """What a statement may use."""

    locals: tuple[str, ...] = ()
    slot: int = 0
    depth: int = 0
    may_wait: bool = True
    is_repeated: bool = False
    in_fork: bool = False
    in_loop: bool = False
    tasks: tuple[str, ...] = ()


class BenchWriter:
    def __init__(self, seed: int, has_races: bool, has_four_states: bool = False) -> None:
        self.dice = dice = Dice(seed)
        self.has_races = has_races
        self.has_four_states = has_four_states
        self.count = 0
        self.slots = 0
        self.blocks: list[str] = []
        self.widths = {f"v{i}": dice.pick(1, 1, 1, 3, 8, 32, 33, 70) for i in range(6)}
        self.registers = {f"r{i}": dice.pick(1, 1, 4, 16, 40) for i in range(4)}
        self.wires: dict[str, int] = {}

    def number(self) -> int:
        self.count += 1
        return self.count

    # Expressions.

    def signal(self) -> str:
        return self.dice.choice([*self.widths, *self.registers, *self.wires])

    def index(self, size: int, at: Place) -> str:
        beyond = self.dice.pick(0, 0, 3) if self.has_races or self.has_four_states else 0
        return f"({self.value(at, 1)}) % {size + beyond}"

    def times(self, size: int, at: Place) -> str:
        """How often to repeat. Icarus repeats x times for ever."""
        index = self.index(size, at)
        return f"known({index})" if self.has_four_states and not self.has_races else index

    def slice(self, at: Place) -> str:
        varying = "(shared & 0) + " * self.has_four_states  # slang refuses a constant x there.
        return f"wide[{varying}{self.index(290, at)} +: {self.dice.pick(1, 9, 40)}]"

    def unknown(self, at: Place, depth: int) -> str:
        """Something that makes x or z, tells them apart, or is rid of them."""
        dice = self.dice
        a, b = self.value(at, depth - 1), self.value(at, depth - 1)
        bits = "".join(dice.pick(*"0011xz") for _ in range(dice.pick(1, 2, 5, 33)))
        literal = f"{len(bits)}'b{bits}"
        return dice.pick(
            literal,
            f"({a} {dice.pick('===', '!==', '==?', '!=', '||', '<=', '<<')} {b})",
            f"32'({{32'({a}) / 32'({b})}})",  # Icarus may never end a wide one.
            f"({a} {dice.pick('===', '==?', '==', '!=', '&', '|')} {literal})",
            f"({dice.pick('&', '|', '~&')}({a}))",
            f"{{{self.signal()}, {literal}}}",
            f"known({a})",
            f"known({a})",
            f"sort({a})",
        )

    def value(self, at: Place, depth: int = 2) -> str:
        dice = self.dice

        def inner() -> str:
            return self.value(at, depth - 1)

        if depth <= 0:
            return dice.call(
                (4, self.signal),
                (1, lambda: f"32'd{dice.pick(0, 1, 2, 5, 77, 2**32 - 1)}"),
                (2 * len(at.locals), lambda: dice.choice(at.locals)),
            )
        racy = self.has_races
        return dice.call(
            (3, lambda: self.value(at, 0)),
            (5, lambda: f"({inner()} {dice.pick(*'+-*&|^<', '==', '>>', '&&')} {inner()})"),
            (1, lambda: f"({inner()} ? {inner()} : {inner()})"),
            (1, lambda: f"({dice.pick(*'~!^')}{self.value(at, 0)})"),
            (1, lambda: f"mix({inner()}, {inner()})"),
            (5 * self.has_four_states, lambda: self.unknown(at, depth)),
            (1, lambda: f"memory[{self.index(12, at)}]"),
            (0.5, lambda: self.slice(at)),
            (0.5 * racy, lambda: f"({inner()} {dice.pick(*'/%')} ({inner()} ^ {self.signal()}))"),
            (0.3 * racy, lambda: f"huge[{self.index(40000, at)}]"),
        )

    def drawn(self, at: Place) -> str:
        """A value that a process may use: it may be random, or come from a container."""
        dice, racy = self.dice, self.has_races
        return dice.call(
            (5, lambda: self.value(at)),
            (2, lambda: "$urandom" if racy and dice.chance(0.8) else "$unsigned($random)"),
            (0.4, lambda: f"$unsigned({dice.pick('$random(seed)', '$dist_uniform(seed, -3, 90)')})"),
            (0.1, lambda: f"$unsigned($dist_{dice.pick('normal(seed, 9, 4)', 'poisson(seed, 3)')})"),
            (0.3, lambda: f"$unsigned($rtoi(8'({self.value(at, 1)}) * 0.37 + $realtime / 3))"),
            (0.5, lambda: "$unsigned(queue.size())"),
            (0.4, lambda: f"count_down({self.index(5, at)})"),
            (0.5 * racy, lambda: f"queue[{self.index(4, at)}]"),
            (0.5 * racy, lambda: f"table_[{self.index(9, at)}]"),
            (0.3 * racy, lambda: f"names[text].size() + text.len() + text[{self.index(3, at)}]"),
            (0.3 * racy, lambda: "(queue == spare)"),
        )

    def condition(self, at: Place) -> str:
        return f"({self.drawn(at)}) % 3 {self.dice.pick('==', '!=')} 0"

    # Statements.

    def note(self, at: Place) -> str:
        return f"note({self.number()}, {self.drawn(at)});"

    def target(self, at: Place) -> str:
        dice = self.dice
        return dice.call(
            (6, lambda: dice.choice(list(self.widths))),
            (1, lambda: f"memory[{self.index(12, at)}]"),
            (0.5, lambda: self.slice(at)),
            (0.3 * self.has_races, lambda: f"huge[{self.index(40000, at)}]"),
            (0.3 * self.has_races, lambda: dice.choice(list(self.registers))),
        )

    def assignment(self, at: Place) -> str:
        dice = self.dice
        if at.locals and dice.chance(0.3):
            return f"{dice.choice(at.locals)} = {self.drawn(at)};"
        delay = dice.pick("#0", "#1", "#2", f"#({self.index(4, Place())})") if self.has_races else f"#{SLOTS}"
        return f"{self.target(at)} {dice.pick('=', '=', '<=', '<= ' + delay)} {self.drawn(at)};"

    def container(self, at: Place) -> str:
        dice, value = self.dice, f"32'({self.drawn(at)})"  # Icarus would push all its bits.
        plain = [
            f"queue.push_back({value});",
            f"queue.push_front({value});",
            f"if (queue.size() > 0) note({self.number()}, queue.pop_{dice.pick('front', 'back')}());",
        ]
        if not self.has_races or dice.chance(0.4):
            return dice.choice(plain)
        return dice.pick(
            f"queue.insert({self.index(3, at)}, {value});",
            f"queue.delete({self.index(3, at)});",
            f"queue[{self.index(3, at)}] = {value};",
            f"queue.{dice.pick('sort', 'rsort', 'reverse')}();",
            dice.pick("spare = queue;", "queue = spare;", "names[text] = queue;"),
            f"repeat (7) table_[$urandom % 40 - 20] = {value};",
            f"table_.delete({self.index(9, at)});",
            f"foreach (table_[key]) note({self.number()}, key + table_[key]);",
            f"names[text].push_back({value});",
            f'text = $sformatf("%0d", ({value}) % 4);',
            'if (text.len() < 9) text = {text, "a"};',
        )

    def align(self, at: Place) -> str:
        """Comes back to the thread's own times."""
        return "" if self.has_races else f" #({SLOTS} - ($time + {SLOTS - at.slot}) % {SLOTS});"

    def trigger(self) -> str:
        dice = self.dice
        return dice.pick("", "posedge ", "negedge ") + dice.pick("clock", self.signal(), self.signal())

    def wait(self, at: Place) -> str:
        dice = self.dice
        if not self.has_races:
            edge = dice.pick("@(posedge clock);", "@(negedge clock);", "@(r0 or r2 or clock);")
            return dice.pick(f"#({SLOTS} * (1 + {self.index(3, at)}));", edge + self.align(at))
        return dice.call(
            (3, lambda: f"#{dice.pick(0, 1, 1, 2, 5)};"),
            (2, lambda: "#($urandom % 4);"),
            (3, lambda: f"@({dice.pick('posedge', 'negedge')} clock);"),
            (2, lambda: f"@({self.trigger()} or {self.trigger()});"),
            (1, lambda: f"wait ({self.value(at, 1)});"),
            (0.5, lambda: "@(ping or clock);"),
            (0.3, lambda: "wait (queue.size() > 0);"),
            (0.5 * len(at.locals), lambda: f"@({dice.choice(at.locals)} or negedge clock);"),
        )

    def thread(self, at: Place) -> str:
        self.slots += 1
        own = replace(at, slot=self.slots, in_fork=True, in_loop=False, depth=at.depth + 1)
        return f"begin{self.align(own)} {self.statements(own)} end"

    def fork(self, at: Place) -> str:
        dice = self.dice
        kind = dice.pick("join", "join_any", "join_none") if self.has_races or not at.is_repeated else "join"
        threads = " ".join(self.thread(at) for _ in range(dice.randint(2, 3)))
        after = dice.pick("", "", "disable fork;", "wait fork;") if self.has_races else ""
        between = self.statement(replace(at, depth=9)) if after and dice.chance(0.4) else ""
        return f"fork {threads} {kind}{self.align(at)} {between} {after}"

    def block(self, at: Place) -> str:
        self.blocks.append(name := f"block{self.number()}")
        body = self.statements(replace(at, depth=at.depth + 1))
        way_out = f"if ({self.condition(at)}) disable {name};" if self.has_races else ""
        return f"begin : {name} {body} {way_out} {self.note(at)} end"

    def loop(self, at: Place) -> str:
        inside = replace(at, depth=at.depth + 1, is_repeated=True, in_loop=True)
        if not self.has_races or self.dice.chance(0.5):
            return f"repeat ({self.times(4, at)}) begin {self.statements(inside)} end"
        counter, copy = f"i{self.number()}", f"k{self.number()}"
        body = self.statements(replace(inside, locals=(*at.locals, copy)))
        end = self.dice.pick(2, 3, 3, 40 if at.depth == 0 else 2)
        own = f"automatic int unsigned {copy} = {counter};"
        return f"for (int {counter} = 0; {counter} < {end}; {counter}++) begin {own} {body} end"

    def call(self, at: Place) -> str:
        place = self.dice.choice([*at.locals, "shared"])
        return f"{self.dice.choice(at.tasks)}({self.index(3, at)}, {place});{self.align(at)}"

    def oddity(self, at: Place) -> str:
        dice = self.dice
        return dice.pick(
            "-> ping;",
            "->> ping;",
            f'$strobe("strobe {self.number()} %0d", {self.signal()});',
            f"assert #0 ({self.value(at)}) else note({self.number()}, 1);",
            f"unique if ({self.value(at)}) shared++; else if ({self.value(at)}) shared--;",
            f"if ({self.condition(at)}) disable SOME_BLOCK;",
            "if ($urandom % 40 == 0) $finish;",
            "break;" if at.in_loop else ";",
        )

    def statement(self, at: Place) -> str:
        dice, racy = self.dice, self.has_races
        nests = at.depth < 3
        inner = replace(at, depth=at.depth + 1)
        return dice.call(
            (4, lambda: self.note(at)),
            (5, lambda: self.assignment(at)),
            (2, lambda: self.container(at)),
            (5 * at.may_wait, lambda: self.wait(at)),
            (1 * racy, lambda: self.oddity(at)),
            (1.5 * bool(at.tasks) * at.may_wait, lambda: self.call(at)),
            (1.5 * nests, lambda: f"if ({self.condition(at)}) begin {self.statements(inner)} end"),
            (1 * nests, lambda: self.loop(at)),
            (0.7 * nests * (not at.locals), lambda: self.block(at)),
            (1.2 * nests * at.may_wait * (racy or self.slots < SLOTS - 20), lambda: self.fork(at)),
        )

    def statements(self, at: Place) -> str:
        return "\n".join(self.statement(at) for _ in range(self.dice.randint(1, 5 - min(at.depth, 3))))

    # Items.

    def resolved(self, name: str, declared: str, enable: str, first: str, second: str) -> str:
        kind = self.dice.pick("wire", "wire", "wand", "wor", "tri0", "tri1")
        strength = self.dice.pick("", "(weak0, weak1)", "(pull0, pull1)")
        fitted = ""
        # Icarus merges z and z into z, and drops the strength on wired logic and of a value that is cut.
        if not self.has_races:
            fitted = f"wire {declared}_b = {second}; "
            first, second = f"~({first})", f"{name}_b"
            strength = "" if kind in ("wand", "wor") else strength
        drivers = f"assign {name} = {enable} ? {first} : 'z; assign {strength} {name} = {second};"
        return f"{fitted}{kind} {declared}; {drivers}"

    def logic(self, name: str, width: int) -> str:
        dice, at = self.dice, Place()
        declared = f"[{width - 1}:0] {name}"
        first, second, third = (self.value(at) for _ in range(3))
        block = dice.pick("always @*", "always_comb") if self.has_races else "always_comb"
        return dice.call(
            (3, lambda: f"wire {declared} = {first};"),
            (2, lambda: f"wire {declared}; through #({width}) {name}_port({self.signal()}, {name});"),
            (2, lambda: f"logic {declared}; {block} if ({first}) {name} = {second}; else {name} = {third};"),
            (2 * self.has_four_states, lambda: self.resolved(name, declared, first, second, third)),
            (self.has_races, lambda: dice.pick(
                f"wire {declared}; assign #{dice.pick(1, 2)} {name} = {first};",
                f"logic {declared}; always @* if ({first}) {name} = {second};",
                f"logic {declared}; always @* {name} <= {first};",
                f"logic {declared}; always @* {name} = {name} + {first};",
                f"logic {declared}; always @({self.signal()} or {self.signal()}) {name} = {first};",
                f"logic {declared}; always @* begin {name} = {first}; note({self.number()}, {name}); end",
                f"wire {declared} = peek({first});",
                f"wire {declared}, {name}_b = {second} & {name}; assign {name} = {first} | {name}_b;",
                f"logic {declared}; always @* for (n = 0; n < {width}; n++) {name}[n] = {first} >> n;",
            )),
        )  # fmt: skip

    def register(self, name: str) -> str:
        dice, at = self.dice, Place()
        if not self.has_races:
            return f"always @(posedge clock) if ({self.value(at)}) {name} <= {self.value(at)};"
        clock = dice.pick("posedge clock", "posedge clock", "posedge inner_clock", self.trigger())
        store = f"{name} {dice.pick('<=', '<=', '<=', '<= #1', '=')}"
        reset = f" or {self.trigger()}" if dice.chance(0.3) else ""
        more = self.statements(Place(may_wait=False, depth=2)) if dice.chance(0.4) else ""
        stores = f"{store} {self.value(at)}; if ({self.value(at)}) {store} {self.value(at)};"
        return f"always @({clock}{reset}) begin {stores} {more} end"

    def task(self, name: str, earlier: tuple[str, ...]) -> str:
        if not self.has_races:
            body = f"out = out + level; repeat (level) begin #{SLOTS}; note({self.number()}, out); end"
            return f"task automatic {name}(input int unsigned level, inout int unsigned out); {body} endtask"
        at = Place(("own",), depth=1, is_repeated=True, tasks=earlier)
        direction = "ref" if self.dice.chance(0.6) else "inout"
        again = f"if (level > 0) {name}(level - 1, own);" if self.dice.chance(0.4) else ""
        watch = "@(out or clock);" if self.dice.chance(0.3) else ""
        return (
            f"task automatic {name}(int unsigned level, {direction} int unsigned out);\n"
            f"int unsigned own = out + level; {self.statements(at)} {again} {watch} out ^= own;\nendtask"
        )

    def process(self, tasks: tuple[str, ...]) -> str:
        self.slots += 1
        at = Place(slot=self.slots, tasks=tasks)
        if self.dice.chance(0.6):
            return f"initial begin{self.align(at)}\n{self.statements(at)}\n{self.statements(at)}\nend"
        body = self.statements(replace(at, is_repeated=True))
        pause = self.dice.pick("#3;", "@(posedge clock);") if self.has_races else self.align(at)
        return f"always begin {pause}\n{body}\nend"

    def source(self) -> str:
        dice, racy = self.dice, self.has_races
        may_be_x = racy or self.has_four_states
        items = [
            f"logic [{width - 1}:0] {name}"
            + (";" if may_be_x and dice.chance(0.5) else f" = {dice.pick(0, 1, 6)};")
            for name, width in (self.widths | self.registers).items()
        ]
        for i in range(dice.randint(1, 5)):
            items.append(self.logic(f"w{i}", width := dice.pick(1, 1, 5, 32, 66)))
            self.wires[f"w{i}"] = width
        tasks = tuple(f"task{i}" for i in range(dice.randint(0, 2)))
        items += [self.task(name, tasks[:i]) for i, name in enumerate(tasks)]
        processes = [self.register(name) for name in self.registers]
        processes += [self.process(tasks) for _ in range(dice.randint(1, 3))]
        processes += [f"always @({self.trigger()}) {self.note(Place())}" for _ in range(2 * racy)]
        blocks = self.paths("\n".join(processes))
        if racy and dice.chance(0.15):
            processes.append(f"program late; {self.process(tasks)} endprogram".replace("always", "initial"))
        dice.shuffle(processes)
        text = "\n".join(items + processes)
        while "disable SOME_BLOCK" in text:
            text = text.replace("disable SOME_BLOCK", f"disable {dice.choice(blocks)}" if blocks else "", 1)
        everything = ", ".join([*self.widths, *self.registers, *self.wires])
        ending = f'final $error("%h %h", sum, {{{everything}}});' if racy else ""
        containers = CONTAINERS.replace(
            "int unsigned", "logic [31:0]" if self.has_four_states else "int unsigned"
        )
        return FRAME.format(
            containers=containers if racy else "",
            half_period=dice.pick(2, 3) if racy else SLOTS * dice.pick(1, 2),
            length=60 if racy else SLOTS * 30 + SLOTS - 1,
            word="logic" if self.has_four_states else "bit",
            element="logic [31:0]" if self.has_four_states else "int unsigned",
            shown="%b" if self.has_four_states else "%h",
            items=UNKNOWNS * self.has_four_states + text,
            ending=ending,
        )

    @staticmethod
    def paths(processes: str) -> list[str]:
        """The named blocks that lie in no other scope, and so can be named from anywhere."""
        scopes: list[str] = []
        found = []
        words = processes.replace(";", " ; ").split()
        for i, word in enumerate(words):
            if word in ("begin", "fork") and words[i - 1] not in ("disable", "wait"):
                scopes.append(words[i + 2] if words[i + 1] in (":", "automatic") else "")
                if words[i + 1] == ":" and not any(scopes[:-1]):
                    found.append(f"tb.{scopes[-1]}")
            elif word == "end" or word.startswith("join"):
                scopes.pop()
        return found


CONTAINERS = """int unsigned spare[$], table_[int], names[string][$];
bit [7:0] huge[40000];
string text;
event ping;
integer n;
wire inner_clock;
through #(1) clock_port(clock, inner_clock);
function logic [31:0] peek(logic [31:0] a); return a + shared; endfunction"""

UNKNOWNS = """function [31:0] known(input bit [31:0] a); known = a; endfunction
function [3:0] sort(input [2:0] a);
  case (a) 3'b0x1: sort = 1; 3'bzzz: sort = 2; 3'b000: sort = 3;
    default: casez (a) 3'b1?0: sort = 4; 3'bx?1: sort = 5;
      default: casex (a) 3'b0x1: sort = 6; default: sort = 7; endcase
    endcase
  endcase
endfunction
"""

FRAME = """module through #(parameter W = 1) (input [W-1:0] a, output [W-1:0] y); assign y = a; endmodule
module tb;
logic clock = 0;
{element} queue[$];
int unsigned shared = 0;
{word} [15:0] memory[12];
{word} [329:0] wide = 0;
bit [63:0] sum = 0;
integer seed = 5;
{containers}
function automatic void note(input int where, input [63:0] value);
  bit [63:0] ones, zeros;
  ones = value;
  zeros = ~value;
  sum = (sum ^ ones ^ sum >> 29) * 64'd1000003 + where + $time * 977 + 3 * zeros;
  $display("%0d: %0d {shown}", $time, where, value);
endfunction
function [31:0] mix(input [31:0] a, input [31:0] b); mix = a * 5 ^ b; endfunction
function automatic [31:0] count_down(input bit [31:0] k);
  count_down = k == 0 ? 1 : k + 3 * count_down(k - 1);
endfunction
always #{half_period} clock = ~clock;
{items}
initial #{length} $finish(0);
{ending}
endmodule
"""

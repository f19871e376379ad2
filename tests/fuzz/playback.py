"""A test bench that stands in for `run`'s stimulus, so that `verilane sim` can run the same designs."""

from collections.abc import Sequence
from pathlib import Path

from .design import CLOCKS, CONNECTIONS, CONTROLS, DATA_BITS, Design


def write_bench(folder: Path, designs: Sequence[Design], options: Sequence[str]) -> None:
    """It plays the stimulus file that these options of `run` name, and prints the rows that `run` would."""
    header, *rows = (folder / options[options.index("--stimulus") + 1]).read_text().splitlines()
    ports, outputs = header.split(","), [f"{design.name}_y" for design in designs]
    sample = f'#1 $display("%0d{",0x%h" * len(outputs)}", cycle, {", ".join(outputs)});'
    rise = "#1 clk = 1; clk2 = cycle % 2 == 0; clk3 = cycle % 3 == 0;"
    lines = [
        "module bench;",
        f"logic {', '.join(f'{port} = 0' for port in CLOCKS)};",
        f"logic {', '.join(port if port in ports else f'{port} = 0' for port in CONTROLS)};",
        f"logic [{DATA_BITS - 1}:0] a, b;",
        "logic [15:0] c = 0, d = 0;",
        *(f"wire [{design.width - 1}:0] {design.name}_y;" for design in designs),
        f"top top({CONNECTIONS}, {', '.join(f'.{y}' for y in outputs)});",
        "task play(input int cycle);",
        *((sample, rise) if "before-edge" in options else (rise, sample)),
        "#1 {clk, clk2, clk3} = 0; #1;",
        "endtask",
        "initial begin",
        f'$display("cycle,{",".join(outputs)}");',
    ]
    for cycle, row in enumerate(rows):
        values = (
            f"{port} = {DATA_BITS}'h{cell[2:]};" for port, cell in zip(ports, row.split(","), strict=True)
        )
        lines.append(f"{' '.join(values)} play({cycle});")
    (folder / "bench.sv").write_text("\n".join((*lines, "$finish;", "end", "endmodule", "")))

"""Times the direct and NTT methods from N = 10^5 to 10^9, prints the times and plots them as SVG."""

import argparse
import math
import os
import sys
import tempfile
from pathlib import Path

from runs import ROOT, SAMPLES, available, best, reported

LENGTHS = [round(10 ** (half / 2)) for half in range(10, 19)]
SCOPES = ("compute", "pipeline", "process")
COLOURS = {"direct": "#0072b2", "ntt": "#d55e00"}
WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 300, 220, 60, 30, 30
TIME_LABELS = ("10 µs", "0.1 ms", "1 ms", "10 ms", "0.1 s", "1 s", "10 s")

Times = dict[str, list[dict[str, float]]]  # By method, then length, then scope.


def measure(build: Path, backend: str, threads: int, repeats: int) -> Times:
    rest = (SAMPLES / "max.in").read_text().split(maxsplit=1)[1]
    times: Times = {method: [] for method in COLOURS}
    with tempfile.NamedTemporaryFile() as file:
        command = [str(build / "bin/syllables"), f"--backend={backend}", f"--threads={threads}", file.name]
        for length in LENGTHS:
            Path(file.name).write_text(f"{length} {rest}")
            count = repeats if length <= 10**7 else 1
            runs = {m: [reported([*command, f"--method={m}"]) for _ in range(count)] for m in COLOURS}
            if len({run.output for method in runs for run in runs[method]}) != 1:
                sys.exit(f"the methods disagree on {backend} at N = {length}")
            for method in runs:
                times[method].append(best(runs[method]))
            cells = (f"{m} " + " ".join(f"{times[m][-1][s] * 1e3:8.4g}" for s in SCOPES) for m in runs)
            print(f"{backend} {threads:3} {length:10}  " + "  ".join(cells), flush=True)
    return times


def panel(title: str, times: Times, scope: str) -> str:
    def x(length: float) -> float:
        return round(LEFT + (math.log10(length) - 5) / 4 * (WIDTH - LEFT - 15), 1)

    def y(seconds: float) -> float:
        return round(TOP + (1 - math.log10(seconds)) / 6 * (HEIGHT - TOP - BOTTOM), 1)

    parts = [f'<text x="{LEFT}" y="{TOP - 10}" font-weight="bold">{title}: {scope}</text>']
    for power, label in enumerate(TIME_LABELS, -5):
        parts.append(f'<path d="M{x(1e5)} {y(10**power)}H{x(1e9)}" stroke="#ddd"/>')
        parts.append(f'<text x="{LEFT - 6}" y="{y(10**power) + 4}" text-anchor="end">{label}</text>')
    for power, label in enumerate(("N = 10⁵", "10⁶", "10⁷", "10⁸", "10⁹"), 5):
        parts.append(f'<path d="M{x(10**power)} {TOP}V{HEIGHT - BOTTOM}" stroke="#ddd"/>')
        parts.append(f'<text x="{x(10**power)}" y="{HEIGHT - 14}" text-anchor="middle">{label}</text>')
    for index, (method, colour) in enumerate(COLOURS.items()):
        points = " ".join(f"{x(n)},{y(t[scope])}" for n, t in zip(LENGTHS, times[method], strict=True))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(f'<text x="{LEFT + 8 + 45 * index}" y="{TOP + 16}" fill="{colour}">{method}</text>')
    return "".join(parts)


def plot(machines: dict[str, Times]) -> str:
    size = f'width="{WIDTH * len(SCOPES)}" height="{HEIGHT * len(machines)}"'
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">']
    lines.append(f'<rect {size} fill="white"/>')
    for row, (title, times) in enumerate(machines.items()):
        for column, scope in enumerate(SCOPES):
            place = f"translate({column * WIDTH} {row * HEIGHT})"
            lines.append(f'<g transform="{place}">{panel(title, times, scope)}</g>')
    return "\n".join([*lines, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", type=Path, help="the SVG file to write")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--repeats", type=int, default=3, help="up to N = 10^7 on a CPU")
    options = parser.parse_args()
    cpu = available(options.build, ["portable", "avx2", "avx512"])[-1]
    print("back end, threads, N, then for each method: " + ", ".join(SCOPES) + " in ms")
    machines = {
        f"{cpu}, {threads} thread{'s' * (threads > 1)}": measure(options.build, cpu, threads, options.repeats)
        for threads in sorted({1, len(os.sched_getaffinity(0))})
    }
    for gpu in available(options.build, ["cuda"]):
        machines[gpu] = measure(options.build, gpu, 1, 1)
    options.plot.write_text(plot(machines), encoding="utf-8")


if __name__ == "__main__":
    main()

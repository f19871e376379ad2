"""The results as Markdown."""

from measure import Figures

RIVALS = ["verilator", "cxxrtl"]


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, ["---"] * len(header), *rows])


def rate_text(rate: float) -> str:
    scale, unit = next(step for step in [(1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")] if rate >= step[0])
    return f"{rate / scale:.3g} {unit}"


def compared(rate: float, figures: Figures) -> str:
    ratio = float(f"{rate / figures.rates['verilator']:.3g}")
    return f"{rate_text(rate)} ({ratio:g}x)"


def rate_cell(figures: Figures, simulator: str) -> str:
    if simulator not in figures.rates:
        return ""
    rate = figures.rates[simulator]
    return rate_text(rate) if simulator == "verilator" else compared(rate, figures)


def small_jobs(results: list[Figures]) -> str:
    batches = [figures for figures in results if figures.small_job_rates]
    if not batches:
        return ""
    rows = [
        [each.name, *(compared(rate, each) for rate in each.small_job_rates.values())] for each in batches
    ]
    return "\nThe same with few lanes:\n\n" + table(["design", *batches[0].small_job_rates], rows)


def compile_cell(figures: Figures, simulator: str) -> str:
    if simulator not in figures.build_cpu_seconds:
        return ""
    translation = figures.translation_cpu_seconds[simulator if simulator in RIVALS else "verilane"]
    return f"{translation:.1f} + {figures.build_cpu_seconds[simulator]:.1f}"


def markdown(results: list[Figures], backends: list[str]) -> str:
    simulators = RIVALS + backends
    compiled = [simulator for simulator in simulators if simulator != "interp"]
    rates = [
        [
            figures.name,
            *(rate_cell(figures, simulator) for simulator in simulators),
            f"{figures.two_thread_gain:.2f}x" if figures.two_thread_gain else "",
            str(figures.overtakes_at_lanes or ""),
        ]
        for figures in results
    ]
    compiles = [[figures.name, *(compile_cell(figures, name) for name in compiled)] for figures in results]
    return (
        "Lane-cycles a second on one thread or one GPU, and the ratio to Verilator:\n\n"
        + table(["design", *simulators, "two threads", "ahead from lanes"], rates)
        + small_jobs(results)
        + "\nProcessor seconds of a cold compile, as reading the Verilog + building:\n\n"
        + table(["design", *compiled], compiles)
    )

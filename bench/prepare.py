"""The step that needs the front end and Verilator: fills a folder with .vlane files and the rivals' C++."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from commands import BenchError, run
from designs import BENCH, DESIGNS, Design

VERILATOR_OPTIONS = (
    "--cc -O3 --x-assign 0 --x-initial 0 --output-split-cfuncs 500 --no-timing --no-assert -DSYNTHESIS "
    "--timescale 1ns/1ps --unroll-limit 1000000 -Wno-fatal -Wno-lint -Wno-style "
    "--public-ignore --prefix Vtop"
)

VERILATOR_MAIN = """#include "Vtop.h"
#include "Vtop___024root.h"
struct Model {{
  // With no thread pool, the runtime's locks cost less.
  struct Context : VerilatedContext {{ Context() {{ threads(1); }} }} context;
  Vtop top{{&context}};
  Model() {{ {load} }}
  void cycle(bool reset, uint32_t entropy) {{
    top.clk = 0, top.reset = reset, top.entropy = entropy;
    top.eval();
    top.clk = 1;
    top.eval();
  }}
  void print() {{ {prints} }}
}};
#include "harness.h"
"""

CXXRTL_MAIN = """#include <cstdio>
#include "model.h"
struct Model {{
  cxxrtl_design::p_{top} top;
  Model() {{ {load} }}
  void cycle(bool reset, uint32_t entropy) {{
    top.p_clk.set(false), top.p_reset.set(reset), top.p_entropy.set(entropy);
    top.step();
    top.p_clk.set(true);
    top.step();
  }}
  // A step leaves the logic behind the registers as it was before the edge.
  void print() {{ top.step(); {prints} }}
}};
#include "harness.h"
"""


def find_tool(name: str) -> Path | None:
    local = BENCH.parent / ".tools/eda/bin" / name
    found = shutil.which(os.environ.get(f"VERILANE_{name.upper()}") or (local if local.exists() else name))
    return None if found is None else Path(found).absolute()


def require_tool(name: str) -> Path:
    if (tool := find_tool(name)) is None:
        raise BenchError(f"{name} is not installed; ./dev build installs it")
    return tool


def pip_install(requirements: list[str], target: Path) -> None:
    run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, *requirements])


def install_cores(designs: list[Design], cores: Path) -> None:
    packages = [design.package for design in designs if design.package]
    missing = {package["requirement"] for package in packages if not (cores / package["root"]).exists()}
    if missing:
        pip_install(sorted(missing), cores)


def image_loader(design: Design, assignment: str) -> str:
    """C++ that runs `assignment` for each `image[i]`."""
    if not design.image:
        return ""
    words = ", ".join(f"0x{word}" for word in (DESIGNS / design.image["file"]).read_text().split())
    return (
        f"const uint32_t image[] = {{{words}}}; for (size_t i = 0; i < sizeof image / 4; ++i) {assignment};"
    )


def cxxrtl_name(name: str) -> str:
    return name.replace("_", "__").replace(".", "_2e_")


class Preparer:
    def __init__(self, verilane: Path, folder: Path, cores: Path) -> None:
        self.verilane = verilane
        self.folder = folder
        self.cores = cores
        self.verilator = require_tool("verilator")
        self.yosys = find_tool("yosys")
        if self.yosys is None:
            print(
                "CXXRTL is left out, since Yosys is not installed; ./dev yosys installs it", file=sys.stderr
            )
        # Verilator's front script looks for its helpers on PATH.
        self.environment = {"PATH": f"{self.verilator.parent}{os.pathsep}{os.environ['PATH']}"}

    def prepare_shared(self, designs: list[Design]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        install_cores(designs, self.cores)
        root = run(
            [self.verilator, "--getenv", "VERILATOR_ROOT"], environment=self.environment
        ).output.strip()
        runtimes = [Path(root) / "include"]
        if self.yosys:
            runtimes.append(self.yosys.resolve().parents[1] / "share/yosys/include/backends/cxxrtl/runtime")
        for runtime in runtimes:
            shutil.copytree(runtime, self.folder / "include", dirs_exist_ok=True)
        run([self.verilane, "compile", DESIGNS / "entropy.v", "-o", self.folder / "entropy.vlane"])

    def prepare(self, design: Design) -> None:
        folder = self.folder / design.name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        sources = design.source_arguments(self.cores)
        with tempfile.TemporaryDirectory() as cache:
            command = [self.verilane, "compile", *sources, "--top", design.top, "-o", folder / "design.vlane"]
            seconds = {"verilane": run(command, environment={"VERILANE_CACHE": cache}).cpu_seconds}
        if design.vectors:
            run(
                [
                    self.verilane,
                    "compile",
                    *sources,
                    "--top",
                    design.vectors["top"],
                    "-o",
                    folder / "core.vlane",
                ]
            )

        one_cycle = run([self.verilane, "run", folder / "design.vlane", "--cycles", 1, "--backend", "interp"])
        outputs = one_cycle.output.splitlines()[0].split(",")[1:]
        seconds["verilator"] = self.write_verilator(design, folder / "verilator", outputs)
        if self.yosys and not design.array_cycles:
            seconds["cxxrtl"] = self.write_cxxrtl(design, folder / "cxxrtl", outputs)
        (folder / "translation_seconds.json").write_text(json.dumps(seconds))

    def write_verilator(self, design: Design, folder: Path, outputs: list[str]) -> float:
        command = [self.verilator, *VERILATOR_OPTIONS.split(), "--top-module", design.top, "--Mdir", folder]
        # With the top inlined, the memory that takes the image is a member of the root.
        inline = folder.with_suffix(".vlt")
        inline.write_text(f'`verilator_config\ninline -module "{design.top}"\n')
        finished = run([*command, inline, *design.source_arguments(self.cores)], environment=self.environment)
        memory = f"{design.top}.{design.image.get('memory')}".replace(".", "__DOT__")
        load = image_loader(design, f"top.rootp->{memory}[i] = image[i]")
        prints = "".join(f'std::printf(",0x%x", top.{output});' for output in outputs)
        (folder / "main.cpp").write_text(VERILATOR_MAIN.format(load=load, prints=prints))
        return finished.cpu_seconds

    def write_cxxrtl(self, design: Design, folder: Path, outputs: list[str]) -> float:
        folder.mkdir()
        (folder / "sources.f").write_text(
            "".join(f"'{word}'\n" for word in design.source_arguments(self.cores))
        )
        read = f"read_slang --single-unit --ignore-timing --ignore-assertions -f sources.f --top {design.top}"
        finished = run([self.yosys, "-q", "-p", f"{read}; opt; write_cxxrtl -O6 -g0 model.h"], folder)
        load = image_loader(
            design, f"top.memory_p_{cxxrtl_name(design.image.get('memory', ''))}[i].set(image[i])"
        )
        prints = "".join(
            f'std::printf(",0x%x", top.p_{cxxrtl_name(name)}.get<uint32_t>());' for name in outputs
        )
        (folder / "main.cpp").write_text(
            CXXRTL_MAIN.format(top=cxxrtl_name(design.top), load=load, prints=prints)
        )
        return finished.cpu_seconds

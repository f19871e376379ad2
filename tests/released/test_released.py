"""Checks that what users stored or wrote against verilane 0.1.0 still works.

Results may gain keys, columns, signals and text, but what they had must stay. `stored/` and `expected/` were
written by that release: never write them again with a later build. Each check works on a copy of this folder.
"""

import argparse
import ast
import csv
import functools
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]
BUILD = Path(os.environ.get("VERILANE_BUILD", PROJECT / "build")).resolve()
PROGRAMS = BUILD / "bin"
CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
BACKENDS = ["interp", "portable"] + ["avx2"] * ("avx2" in CPU_FLAGS) + ["avx512"] * ("avx512vl" in CPU_FLAGS)

SOURCES = {
    "station": "-F designs/station.f -GSTEP=3",
    "tally": "designs/tally.v -G K=40",
    "timer": "designs/timer.v",
}
STATION = "--clock clk --clock slow:3 --reset rst=1:2 --load bank.ram=stored/ram.hex"
JOBS = {
    "station": f"{STATION} --random --seed 3 --range d=190:255 --range trim=-9:9"
    " --weight address=0.6 --lanes 12 --cycles 28 --until done",
    "tally": "--reset load=1:1 --hold valid=1 --range pick=0:41 --random"
    " --lanes 2 --cycles 900 --record-from 880",
    "timer": "--exhaustive --cycles 9",
}
FAULTS = "--hold en=1 --hold by=3 --cycles 6 --observe ring --alarm alarm"
EQUIV = "--against designs/timer.v --against-define HASTY --random --lanes 8 --cycles 20"
CHECKS = {}


class BrokenError(Exception):
    pass


def check(function):
    CHECKS[function.__name__.replace("_", "-")] = function


def require(holds, what):
    if not holds:
        raise BrokenError(what)


def sh(program, words="", status=0, stdin="", **variables):
    """Runs a program in the working copy. Any exit status will do if `status` is None."""
    done = subprocess.run(
        [program, *shlex.split(words)],
        input=stdin,
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | variables,
        timeout=300,
    )
    said = " ".join((done.stderr or done.stdout).split())[-400:]
    require(
        status in (None, done.returncode), f"{Path(program).name} {words}: exited {done.returncode}: {said}"
    )
    return done


def verilane(words, status=0, **variables):
    return sh(PROGRAMS / "verilane", words, status, **variables)


# A result may gain keys, columns and signals. What it had must stay as it was.
def compare(old, new, where):
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            require(key in new, f"{where}: {key!r} is gone")
            compare(old[key], new[key], f"{where}/{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for index, pair in enumerate(zip(old, new, strict=False)):
            compare(*pair, f"{where}/{index}")
        require(len(old) == len(new), f"{where}: has {len(new)} items, and had {len(old)}")
    else:
        require(old == new, f"{where}: is {new!r}, and was {old!r}")


def lines(data):
    return data.decode().splitlines()


def matches(name, got, view=lines):
    """Compares a text or a file with expected/NAME, as `view` reads both."""
    data = got.read_bytes() if isinstance(got, Path) else got.encode()
    compare(view((HERE / "expected" / name).read_bytes()), view(data), name)


def by_first_column(data):
    return {next(iter(row.values())): row for row in csv.DictReader(io.StringIO(data.decode()))}


def report(data):
    """Times and the choice of back end may change, but not their keys and types."""

    def kinds(item):
        if isinstance(item, dict):
            return {key: kinds(value) for key, value in item.items()}
        return "number" if isinstance(item, (int, float)) else type(item).__name__

    def steady(item):
        if isinstance(item, dict):
            return {
                key: kinds(value) if key in ("seconds", "backend") else steady(value)
                for key, value in item.items()
            }
        return [steady(value) for value in item] if isinstance(item, list) else item

    return steady(json.loads(data))


def junit(data):
    suite = ET.fromstring(data).find("testsuite")
    cases = [
        [case.attrib, [part.tag for part in case if part.tag in ("failure", "skipped", "error")]]
        for case in suite.iter("testcase")
    ]
    return [suite.attrib, cases]


def arrays(data):
    def array(member):
        header, items = member[10:].split(b"\n", 1)
        return [ast.literal_eval(header.decode()), items.hex()]

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: array(archive.read(name)) for name in archive.namelist()}


def counts(data):
    return dict(re.findall("\x01o\x02([^\x01']*).*' (\\d+)$", data.decode(), re.M))


def waves(data):
    head, body = data.decode().split("$enddefinitions")
    scopes, codes, changes, time = [], {}, {}, 0
    for kind, rest in re.findall(r"\$(scope|upscope|var)\b(.*?)\$end", head, re.S):
        words = rest.split()
        if kind == "var":
            codes[".".join([*scopes, words[3]])] = words[2]
        else:
            scopes = [*scopes, words[1]] if kind == "scope" else scopes[:-1]
    for stamp, bits, code in re.findall(r"^(?:#(\d+)|((?<=^)[01]|b[01]+ )(\S+))$", body, re.M):
        if stamp:
            time = int(stamp)
        else:
            changes.setdefault(code, {})[time] = int(bits.strip("b "), 2)
    return {name: list(changes[code].items()) for name, code in codes.items()}


def station_results_match():
    matches("station.csv", Path("out.csv"))
    matches("station-lanes.csv", Path("lanes.csv"), by_first_column)
    matches("station.xml", Path("out.xml"), junit)
    matches("station.json", Path("out.json"), report)


RESULTS = "--out out.csv --summary lanes.csv --junit out.xml --report out.json"


def run_job(name, design, more="", **variables):
    if name == "station":
        verilane(f"run {design} {JOBS[name]} {RESULTS} {more}", 1, **variables)
        station_results_match()
    else:
        verilane(f"run {design} {JOBS[name]} --out out.csv {more}", **variables)
        matches(f"{name}.csv", Path("out.csv"))


def replay_station(design):
    """What a failure's replay gave: the messages, a waveform and the inputs. Then the RAM and coverage."""
    done = verilane(
        f"run {design} {JOBS['station']} --lane 0 --no-rows --vcd out.vcd --save-stimulus out.csv"
        " --dump bank.ram=dump",
        None,
    )
    matches("display.txt", "".join(re.findall(r"^wrote .*\n", done.stderr, re.M)))
    matches("../stored/lane0.vcd", Path("out.vcd"), waves)
    matches("../stored/lane0.csv", Path("out.csv"))
    matches("bank.ram.0.hex", Path("dump/bank.ram.0.hex"))
    verilane(f"run {design} {JOBS['station']} --coverage out.dat", 1)
    matches("station-coverage.json", json.dumps(counts(Path("out.dat").read_bytes())), json.loads)


@check
def stored_designs():
    """With no front end, on each back end that this processor has."""
    for name in SOURCES:
        for backend in BACKENDS:
            run_job(
                name,
                f"stored/{name}.vlane",
                f"--backend {backend}",
                VERILANE_YOSYS="absent",
                VERILANE_FRONTEND="absent",
            )
    for kernels in ("array", "batch"):
        run_job("tally", "stored/tally.vlane", f"--backend portable --kernels {kernels} --threads 2")
    replay_station("stored/station.vlane")


@check
def sources():
    for name, design in SOURCES.items():
        run_job(name, design)
        verilane(f"compile {design} -o new.vlane")
        run_job(name, "new.vlane", "--backend portable", VERILANE_FRONTEND="absent")
    replay_station(SOURCES["station"])


@check
def stored_stimulus():
    for stimulus in ("lane0.csv", "lane0.vcd", "lane0.npz"):
        done = verilane(
            f"run {SOURCES['station']} {STATION} --stimulus stored/{stimulus} --watch count --watch bank.in",
            1,
        )
        matches("lane0.csv", done.stdout)


@check
def seeds_and_arrays():
    """A seed gives the state that it gave, and an .npz result has the arrays that it had."""
    for design in ("stored/station.vlane", SOURCES["station"]):
        verilane(
            f"run {design} --clock clk --clock slow:3 --init random --seed 5 --hold gate=0 --hold we=0"
            " --random --sample before-edge --lanes 3 --cycles 4 --out out.npz"
        )
        matches("station.npz", Path("out.npz"), arrays)


@check
def faults_and_equivalence():
    for design in ("stored/timer.vlane", SOURCES["timer"]):
        for model in ("stuck", "seu"):
            verilane(f"faults {design} {FAULTS} --model {model} --summary out.csv --report out.json")
            matches(f"faults-{model}.csv", Path("out.csv"), by_first_column)
            matches(f"faults-{model}.json", Path("out.json"), report)
        matches(
            "fault-replay.csv",
            verilane(f"run {design} --hold en=1 --hold by=3 --cycles 6 --fault count[1]@2").stdout,
        )
    verilane(f"equiv {SOURCES['timer']} {EQUIV} --report out.json", 1)
    matches("equiv.json", Path("out.json"), report)


def shards(pattern, count):
    return " ".join(f"stored/shards/{pattern.format(index)}" for index in range(count))


@check
def stored_shards():
    verilane(f"merge {shards('run{}.csv', 3)} {RESULTS}", 1)
    station_results_match()
    verilane(f"merge {shards('run{}.json', 3)} --report reports.json", 1)
    matches("station.json", Path("reports.json"), report)
    verilane(f"merge {shards('timer{}.npz', 2)} --out out.npz --coverage out.dat")
    matches("timer.npz", Path("out.npz"), arrays)
    matches("timer.dat", Path("out.dat"), counts)
    verilane(f"merge {shards('faults{}.json', 2)} --summary out.csv --report out.json")
    matches("faults-stuck.csv", Path("out.csv"), by_first_column)
    matches("faults-stuck.json", Path("out.json"), report)
    verilane(f"merge {shards('equiv{}.json', 2)} --report out.json", 1)
    matches("equiv.json", Path("out.json"), report)


@check
def stored_shards_with_a_rerun():
    """A job on a stored design lost a shard. The command that merge gives for it finishes the job."""
    for path in Path("stored/shards").glob("run2*"):
        path.unlink()
    said = verilane(f"merge {shards('run{}.csv', 2)} {RESULTS}", 2).stderr
    command = re.search(r"^\s+\S*verilane (run .*)$", said, re.M)
    require("[missing-shard]" in said and command, f"merge does not say how to rerun the shard: {said}")
    verilane(command[1], None)
    verilane(f"merge {shards('run{}.csv', 3)} {RESULTS}", 1)
    station_results_match()


@check
def reports():
    job = f"stored/timer.vlane {JOBS['timer']}"
    done = verilane(
        f"bench {job} --backends portable --repeat 1 --compare stored/bench.json --report out.json"
    )
    require("other-job" not in done.stderr, "bench takes the stored report for another job's")
    matches("../stored/bench.json", Path("out.json"), report)
    verilane(f"check {job} --backends interp,portable --report out.json")
    matches("check.json", Path("out.json"), report)


@check
def flags():
    """A flag may leave the help, but must still be known."""
    require(
        "[unknown-option]" in verilane("run --no-such-flag", 2).stderr, "an unknown option has another name"
    )
    gone = []
    for line in (HERE / "flags.txt").read_text().splitlines():
        command, known = line.split(": ")
        program, *words = command.split()
        listed = re.findall(r"[-+][-+\w]+", sh(PROGRAMS / program, " ".join([*words, "--help"])).stdout)
        for flag in set(known.split()) - set(listed):
            use = flag + "X" if flag.startswith("+") else flag
            said = sh(PROGRAMS / program, " ".join([*words, use]), None).stderr
            gone += [f"{command} {flag}"] * bool(re.search("unknown-option|not expected", said))
    require(not gone, f"gone: {', '.join(sorted(gone))}")
    for command in ("--version", "doctor", "completion", f"explain stored/tally.vlane {JOBS['tally']}"):
        require(verilane(command).stdout, f"{command} prints nothing")


def write_top(path, y, head=""):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(
        f"{head}\nmodule top #(parameter W = 1) (input a, output [31:0] y);\nassign y = {y};\nendmodule\n"
    )


@check
def design_options():
    """Where Verilator has another meaning, the released one may give way to it, but not without a warning."""

    def gives(words, y, may_warn=False):
        done = verilane(f"run {words} --cycles 1", FOLDER="rtl")
        require(
            done.stdout.split() == ["cycle,y", f"0,{y:#x}"] or (may_warn and "warning:" in done.stderr),
            f"{words}: gives {done.stdout.split()}, and gave {y:#x}",
        )

    write_top("rtl/sized.v", "W")
    write_top("rtl/macro.v", "`X")
    write_top("rtl/bias.v", "`X - 2")
    write_top("rtl/synthesis.v", "`ifdef SYNTHESIS 1 `else 2 `endif")
    write_top("rtl/includes.v", "`V", '`include "v.vh"')
    Path("rtl/v.vh").write_text("`define V 1\n")
    Path("designs/v.vh").write_text("`define V 2\n")
    Path("list.f").write_text('# One\n// Two\n/* Three */ "${FOLDER}/sized.v" \'-GW="ab"\'\n')
    gives('rtl/sized.v -G "W=8\'h2a" --top top', 42)
    gives("-f list.f", 0x6162)
    gives("rtl/macro.v -DX", 1)
    gives("rtl/macro.v +define+Y=1+X=7", 7)
    gives("rtl/includes.v", 1)
    gives("rtl/synthesis.v", 1, may_warn=True)
    gives("rtl/sized.v -GW=010", 10, may_warn=True)
    gives("rtl/bias.v +define+X", 2**32 - 1, may_warn=True)
    gives("rtl/includes.v -I designs", 1, may_warn=True)


@check
def front_end_options():
    for reader in ("slang", "verilog"):
        run_job("timer", f"{SOURCES['timer']} --frontend {reader}")
    job = f"run {SOURCES['station']} {STATION} --hold d=255 --cycles 3"
    verilane(job, 1)
    verilane(f"{job} --frontend-arg=--ignore-assertions")


@check
def diagnostics():
    """Scripts go by the exit status and by the name in brackets."""
    Path("cut.vlane").write_bytes(Path("stored/timer.vlane").read_bytes()[:-30])
    Path("broken.v").write_text("module top (input a);\n  wire = ;\nendmodule\n")
    Path("long.hex").write_text("0001\n" * 129)
    timer = "run designs/timer.v --cycles 1"
    for name, words in {
        "bad-vlane": "run cut.vlane --cycles 1",
        "verilog-error": "run broken.v --cycles 1",
        "unreadable-file": "run absent.v --cycles 1",
        "unknown-module": "run designs/station.sv -Idesigns/include --cycles 1",
        "unknown-top": f"{timer} --top absent",
        "unknown-parameter": f"{timer} -GABSENT=1",
        "unknown-port": f"{timer} --hold absent=1",
        "value-too-wide": f"{timer} --hold by=4",
        "unknown-backend": f"{timer} --backend absent",
        "conflicting-options": f"{timer} --out designs/timer.v",
        "image-does-not-fit": "run stored/station.vlane --clock clk --cycles 1 --load bank.ram=long.hex",
        "mismatched-shard": f"merge {shards('run{}.json', 2)} stored/shards/equiv0.json",
    }.items():
        said = verilane(words, 2).stderr
        require(f"[{name}]" in said, f"{words}: no [{name}] in: {said}")


@check
def syllables():
    for method in ("direct", "ntt"):
        done = sh(
            PROGRAMS / "syllables",
            f"--method {method} --threads 1",
            stdin="5000 5 123456789 3\n4 0 2\n1 0 0 1 0\n",
        )
        matches("syllables.txt", done.stdout)


@check
def emitted_header():
    """As docs/embedding.md builds it: C99 against the header, with nothing of verilane's."""
    for target in BACKENDS[1:]:
        verilane(
            f"emit {SOURCES['station']} --clock clk --clock slow:3 --watch count"
            f" --load bank.ram=stored/ram.hex --target {target} --prefix station -o kernel"
            " --depfile station.d"
        )
        verilane(
            f"emit {SOURCES['tally']} --kernels array --hold load=0 --hold valid=1 --target {target}"
            " --prefix tally -o kernel"
        )
        sh("c++", "-std=c++17 -O2 -c kernel/station.cpp kernel/tally.cpp")
        sh("cc", "-std=c99 -Wall -Werror -Ikernel programs/kernel_user.c station.o tally.o -o kernel_user")
        matches("kernel_user.txt", sh("./kernel_user").stdout)
    require(
        all(
            name in Path("station.d").read_text() for name in ("store.sv", "station.vh", "rom.hex", "ram.hex")
        ),
        "the depfile lacks a file that was read",
    )
    verilane("emit stored/timer.vlane --target cuda -o kernel")
    require(Path("kernel/timer_cuda.cu").exists(), "emit wrote no timer_cuda.cu")
    sh("cc", "-std=c99 -Wall -Werror -Ikernel -c programs/cuda_user.c")


@functools.cache
def user_project():
    """Installs the build, and configures the user's project against it. It outlives each check's copy."""
    place = shutil.copytree(HERE, Path.cwd().parent / "user", dirs_exist_ok=True)
    sh("cmake", shlex.join(["--install", str(BUILD), "--prefix", str(place / "prefix")]))
    sh(
        "cmake",
        shlex.join(
            [
                "-G",
                "Ninja",
                "-S",
                str(place / "programs"),
                "-B",
                str(place / "build"),
                f"-DCMAKE_PREFIX_PATH={place / 'prefix'}",
            ]
        ),
    )
    return place / "build"


def built(target):
    sh("cmake", shlex.join(["--build", str(user_project()), "--parallel", "1", "--target", target]))
    return user_project() / target


@check
def cmake_function():
    built("version")
    matches("kernel_user.txt", sh(built("kernel_user")).stdout)


@check
def library():
    matches("library_user.txt", sh(built("library_user"), "tour").stdout)
    matches("resumed.txt", sh(built("library_user"), f"whole portable - {SOURCES['station']}").stdout)


@check
def snapshot_into_stored_design():
    for backend in BACKENDS:
        matches(
            "resumed.txt", sh(built("library_user"), f"resume {backend} stored stored/station.vlane").stdout
        )


@check
def snapshot_into_sources():
    matches("resumed.txt", sh(built("library_user"), f"resume portable stored {SOURCES['station']}").stdout)


@check
def python_signatures():
    """`./dev build` makes no Python module, so this reads the package's text. The wheel's tests run it."""
    found = {}
    for path in sorted((PROJECT / "python").rglob("*.py*")):
        module = ast.parse(path.read_text()).body if path.suffix in (".py", ".pyi") else []
        for owner, body in [
            ("", module),
            *((f"{n.name}.", n.body) for n in module if isinstance(n, ast.ClassDef)),
        ]:
            for node in body:
                if isinstance(node, ast.FunctionDef):
                    found.setdefault(owner + node.name, []).append(
                        (
                            [a.arg for a in node.args.args if a.arg != "self"],
                            {a.arg for a in node.args.kwonlyargs},
                        )
                    )
    for line in (HERE / "python-signatures.txt").read_text().splitlines():
        name, *placed = line.partition("*")[0].split()
        named = set(line.partition("*")[2].split())
        require(
            any(
                args[: len(placed)] == placed and named <= {*args, *keywords}
                for args, keywords in found.get(name, [])
            ),
            f"the package has no {line}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CHECK", help=f"only these of: {', '.join(CHECKS)}")
    options = parser.parse_args()
    if unknown := set(options.names) - set(CHECKS):
        parser.error(f"there is no check {', '.join(unknown)}")
    names, broken = options.names or list(CHECKS), []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VERILANE_CACHE"] = f"{scratch}/cache"
        for name in names:
            os.chdir(shutil.copytree(HERE, Path(scratch, name)))
            try:
                CHECKS[name]()
            except Exception as error:  # A result that cannot be read is a broken promise too.
                print(f"{name}: {error if isinstance(error, BrokenError) else repr(error)}", flush=True)
                broken.append(name)
        os.chdir(PROJECT)
    print(f"{len(names) - len(broken)}/{len(names)} kept", *broken)
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())

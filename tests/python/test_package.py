import doctest
import pickle
import re
import subprocess
from importlib import metadata, resources

import numpy as np
import pytest
import verilane


def test_the_versions_agree_and_the_types_are_there(command):
    assert metadata.version("verilane") == verilane.__version__
    assert verilane.__version__ in command("--version").stdout
    assert {"py.typed", "_native.pyi"} <= {file.name for file in resources.files("verilane").iterdir()}


def test_the_edalize_back_end_is_where_edalize_looks():
    assert {"edalize/verilane.py", "edalize/tools/verilane.py"} <= set(map(str, metadata.files("verilane")))


def test_the_packaged_front_end_passes_the_conformance_cases(command, root):
    assert f"{resources.files('verilane')}/libexec/verilane/verilane-frontend: " in command("doctor").stdout
    folders = sorted(path.parent for path in root.glob("tests/data/conformance/*/expected.csv"))
    assert len(folders) >= 25
    for folder in folders:
        (source,) = folder.glob("design.*v")
        done = command(
            "run", source, "--top", "top", "--stimulus", folder / "stimulus.csv", "--backend", "interp"
        )
        assert done.stdout == (folder / "expected.csv").read_text(), f"{folder.name}: {done.stderr}"


def test_the_packaged_front_end_finds_files_and_sees_them_change(tmp_path, monkeypatch):
    (tmp_path / "a folder; é").mkdir()
    monkeypatch.chdir(tmp_path / "a folder; é")
    (tmp_path / "words.hex").write_text("0a 0b")
    (tmp_path / "top.v").write_text(
        """`include "more.vh"
        module top #(parameter P = 0) (input a, output [63:0] y);
          reg [7:0] words[0:1];
          initial $readmemh("../words.hex", words);
          assign y = words[a] + `MORE + `GIVEN + P;
        endmodule"""
    )
    for more in (100, 200):
        (tmp_path / "a folder; é/more.vh").write_text(f"`define MORE {more}")
        design = verilane.compile("../top.v", parameters={"P": 2**40}, defines={"GIVEN": 1})
        assert verilane.Simulator(design, backend="interp").get("y")[0] == 10 + more + 1 + 2**40


def test_an_exception_carries_its_diagnostic(tmp_path):
    source = tmp_path / "loop.v"
    source.write_text("module loop(input a, output y);\n  assign y = a & ~y;\nendmodule\n")
    with pytest.raises(verilane.InputError, match="combinational loop") as caught:
        verilane.compile(source)
    diagnostic = pickle.loads(pickle.dumps(caught.value)).diagnostic
    assert (diagnostic.name, diagnostic.where) == ("comb-loop", f"{source}:2")


def test_a_missing_tool_is_a_tool_error(root, monkeypatch):
    monkeypatch.setenv("VERILANE_FRONTEND", "/nowhere/verilane-frontend")
    with pytest.raises(verilane.ToolError, match="missing-tool"):
        verilane.compile(root / "rtl/tutorial/adder.v")


def test_yosys_is_not_needed(root, tmp_path, monkeypatch):
    monkeypatch.setenv("VERILANE_YOSYS", "/nowhere/yosys")
    monkeypatch.setenv("VERILANE_CACHE", str(tmp_path))
    assert "a" in verilane.compile(root / "rtl/tutorial/adder.v").inputs


def test_random_inputs_are_the_commands(command, gadget, tmp_path):
    gadget.save(tmp_path / "gadget.vlane")
    command(
        "run",
        "gadget.vlane",
        "--random",
        "--lanes=70",
        "--cycles=5",
        "--seed=3",
        "-o",
        "rows.npz",
        cwd=tmp_path,
    )
    simulator = verilane.Simulator(gadget, lanes=70, seed=3, backend="interp")
    trace = simulator.run(5, random=set(gadget.inputs) - {"clk"}, record=list(gadget.outputs))
    with np.load(tmp_path / "rows.npz") as rows:
        np.testing.assert_array_equal(trace["inverse"][:, 0], rows["inverse"][:, 0])
        np.testing.assert_array_equal(trace["count"], rows["count"])


def test_the_2300_lane_design_counts_syllables(root):
    random = np.random.default_rng(0)
    vowels, word = random.integers(0, 2, 2300), random.integers(0, 2300, 5000)
    simulator = verilane.Simulator(verilane.compile(root / "rtl/syllables.v"))
    simulator.set("vowels", sum(int(bit) << i for i, bit in enumerate(vowels)))
    simulator.run(inputs={"load": [1, 0]})
    simulator.set("valid", 1)
    simulator.run(inputs={"symbol": word})
    simulator.set("valid", 0)
    answers = simulator.run(inputs={"shift": np.arange(2300)}, record="answer")["answer"]

    is_vowel = vowels[(word + np.arange(2300)[:, None]) % 2300]
    np.testing.assert_array_equal(answers[0], (np.diff(is_vowel, prepend=0) == 1).sum(axis=1))


def test_the_manuals_examples_run(root, monkeypatch):
    monkeypatch.chdir(root)
    failed, tried = doctest.testfile(str(root / "docs/api.md"), module_relative=False)
    assert failed == 0 and tried > 0


def test_the_package_carries_the_libraries_that_a_bare_machine_lacks():
    package = resources.files("verilane")
    programs = [package / "bin/verilane", package / "libexec/verilane/verilane-frontend"]
    for file in [*programs, verilane._native.__file__]:
        linked = subprocess.run(["ldd", file], capture_output=True, text=True, check=True).stdout
        paths = re.findall(r"lib(?:fmt|zip)\.so\S* => (.*)", linked)
        assert paths
        assert all(path.startswith(str(package)) for path in paths), linked

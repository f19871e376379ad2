"""verilane.sim."""

import csv

import pytest
import verilane

SEEDS = 300


@pytest.fixture
def framer(root):
    return [root / "rtl/tutorial/framer.sv", root / "rtl/tutorial/framer_tb.sv"]


@pytest.mark.parametrize("backend", ["interp", "portable"])
def test_lanes_end_as_the_command_says(framer, command, tmp_path, backend):
    summary = tmp_path / "summary.csv"
    command("sim", *framer, "--seeds", SEEDS, "--timeout", "400ns", "--summary", summary)
    rows = list(csv.DictReader(summary.read_text().splitlines()))

    result = verilane.sim(framer, seeds=SEEDS, timeout="400ns", backend=backend)
    assert [verilane.Status(status).name.lower() for status in result.status] == [r["verdict"] for r in rows]
    assert result.time.tolist() == [int(row["time"]) for row in rows]
    assert result.precision == -12
    assert not result.passed
    assert sum(group.lanes for group in result.groups) == (result.status != verilane.Status.PASSED).sum()


def test_a_replay_gives_the_text_and_the_waveform(framer, tmp_path):
    result = verilane.sim(framer, seeds=5, plusargs="frames=2")
    assert result.passed
    lane = result.replay(3, vcd=tmp_path / "lane.vcd")
    assert lane.text == f"sending 2 frames\nPASS at {result.time[3] // 1000} ns\n"
    assert "escaped" in (tmp_path / "lane.vcd").read_text()


def test_bad_options_are_input_errors(framer):
    for options in ({"seeds": 0}, {"timeout": "soon"}, {"backend": "abacus"}, {"init": "ones"}):
        with pytest.raises(verilane.InputError):
            verilane.sim(framer, **options)

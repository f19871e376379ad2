import os
import signal
import threading

import numpy as np
import pytest
import verilane


def refusal(call, *arguments, **options):
    with pytest.raises(verilane.InputError) as caught:
        call(*arguments, **options)
    return caught.value.diagnostic.name


def test_get_shows_the_design_as_it_stands(simulator):
    simulator.set("step", [1, 2, -1])
    assert simulator.get("next").tolist() == [1, 2, 255]
    simulator.step(3)
    assert simulator.get("count").tolist() == [3, 6, 253]
    assert simulator.get("count").dtype == np.uint8
    simulator.set("rst", True)
    assert simulator.get("count").tolist() == [0, 0, 0]
    assert simulator.cycle == 3


def test_registers_can_be_set_whole_even_if_several_blocks_assign_them(simulator):
    simulator.set("halves", [0x12, 0x34, 0xF0])
    simulator.step()
    assert simulator.get("halves").tolist() == [0x21, 0x43, 0x0F]


def test_wide_values_are_integers_or_words(simulator):
    simulator.set("wide", [0, 2**99, -1])
    assert verilane.to_ints(simulator.get("inverse")).tolist() == [2**100 - 1, 2**99 - 1, 0]
    simulator.set("wide", np.array([7, 1], np.uint64))
    assert simulator.get("wide").tolist() == [[7, 1]] * 3


@pytest.mark.parametrize(
    "values",
    [
        np.array([1, 2, 3], ">u2"),
        np.arange(1, 4.0).astype(np.int64),
        np.array([1, 0, 2, 0, 3])[::2],
        (1, 2, 3),
    ],
)
def test_any_integer_array_will_do(simulator, values):
    simulator.set("step", values)
    assert simulator.get("step").tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("name", "values", "diagnostic"),
    [
        ("step", 256, "value-too-wide"),
        ("step", -129, "value-too-wide"),
        ("step", np.array([0, 0, 256]), "value-too-wide"),
        ("step", np.array([0, 0, -129]), "value-too-wide"),
        ("address", np.array([0, 0, 128], np.uint8), "value-too-wide"),
        ("wide", 2**100, "value-too-wide"),
        ("wide", np.array([0, 2**36], np.uint64), "value-too-wide"),
        ("wide", np.zeros(3, np.uint64), "bad-shape"),
        ("step", [1, 2], "bad-shape"),
        ("step", 1.0, "bad-value"),
        ("step", np.ones(3), "bad-value"),
        ("stpe", 1, "unknown-signal"),
        ("clk", 1, "driven-clock"),
        ("next", 1, "not-settable"),
    ],
)
def test_a_bad_value_is_refused_and_changes_nothing(simulator, name, values, diagnostic):
    simulator.set("step", 9)
    assert refusal(simulator.set, name, values) == diagnostic
    assert simulator.get("step").tolist() == [9, 9, 9]


def test_a_run_records_rows_and_inputs_keep_their_last_values(simulator):
    trace = simulator.run(inputs={"step": [1, 2, 4]}, record=["count", "next"])
    assert trace["count"].tolist() == [[1, 3, 7]] * 3
    assert trace["next"][0].tolist() == [2, 5, 11]
    simulator.step()
    assert simulator.get("count").tolist() == [11] * 3
    assert refusal(simulator.run, inputs={"step": [1, 2], "write": [0]}) == "bad-shape"
    assert refusal(simulator.run, record="count") == "no-cycles"


def test_lanes_stop_one_by_one_and_then_go_on(simulator):
    simulator.set("step", [1, 3, 5])
    trace = simulator.run(7, until="count==6", record="count")
    assert trace.stopped_after.tolist() == [6, 2, 0]
    assert trace["count"][1].tolist() == [3, 6, 0, 0, 0, 0, 0]
    simulator.step()
    assert simulator.get("count").tolist() == [7, 9, 40]
    assert refusal(simulator.run_until, "cuont", 1) == "unknown-signal"


def test_failures_name_the_assertion_and_the_lanes(simulator):
    simulator.set("step", [100, 1, 50])
    simulator.step(4)
    (failure,) = simulator.failures()
    assert (failure.name, failure.lanes.tolist()) == ("not_200", [0])
    assert failure.where.endswith("gadget.sv:29")


@pytest.mark.parametrize("kernels", ["array", "batch"])
def test_compiled_kernels_keep_unread_state_and_take_a_new_rom(gadget, kernels):
    simulator = verilane.Simulator(gadget, lanes=3, kernels=kernels)
    simulator.step(2)
    assert simulator.get("unread").tolist() == [7] * 3
    simulator.set_memory("rom", [[9], [8], [7]], first=1)
    simulator.set("address", [0, 1, 1])
    assert simulator.get("entry").tolist() == [1, 8, 7]
    assert simulator.get("unread").tolist() == [7] * 3


def test_keeping_only_observed_state_refuses_the_rest(gadget):
    simulator = verilane.Simulator(gadget, backend="interp", keep="observed", watch="unread")
    simulator.set("step", 3)
    simulator.step(2)
    assert [simulator.get(name)[0] for name in ("count", "next", "unread")] == [6, 9, 7]
    assert refusal(simulator.get, "halves") == "unknown-signal"


def test_memories_are_set_loaded_and_read(simulator, tmp_path):
    simulator.set_memory("ram", [7, 8, 9], first=97)
    for lane, text in enumerate(["@61 1", "@62 2", "@63 3"]):
        (tmp_path / f"{lane}.hex").write_text(text)
    simulator.load_memory("ram", tmp_path / "*.hex")
    assert simulator.get_memory("ram", 97).tolist() == [[1, 8, 9], [7, 2, 9], [7, 8, 3]]
    assert refusal(simulator.set_memory, "ram", [1, 2], first=99) == "bad-shape"
    assert refusal(simulator.get_memory, "rma") == "unknown-memory"


def test_one_lane_boots_and_its_saved_snapshot_fans_out(gadget, simulator, tmp_path):
    simulator.set("step", [1, 2, 3])
    simulator.set("write", 1)
    simulator.step(5)
    simulator.snapshot(lane=1).save(tmp_path / "booted")
    many = verilane.Simulator(gadget, lanes=1000)
    many.restore(verilane.Snapshot.load(tmp_path / "booted"))
    many.step()
    assert many.cycle == 6
    assert set(many.get_memory("ram", 0, 1).ravel()) == {10}
    assert refusal(many.restore, simulator.snapshot()) == "snapshot-mismatch"
    (tmp_path / "booted").write_bytes((tmp_path / "booted").read_bytes()[:-1])
    assert refusal(verilane.Snapshot.load, tmp_path / "booted") == "bad-snapshot"


def test_a_snapshot_of_format_1_still_opens(simulator, root):
    simulator.restore(verilane.Snapshot.load(root / "tests/python/gadget-1.snapshot"))
    assert (simulator.cycle, simulator.get("count").tolist()) == (5, [5, 10, 15])


def test_other_threads_run_meanwhile_and_ctrl_c_ends_a_run_between_cycles(gadget):
    simulator = verilane.Simulator(gadget, lanes=1000)
    seen = []

    def interrupt():
        while simulator.cycle == 0:
            pass
        seen.append(refusal(simulator.get, "count"))
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # A shell's background job starts out ignoring it.
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        simulator.step(2**47)
    assert seen == ["simulator-busy"]
    assert set(simulator.get("unread")) == {(5 + simulator.cycle) % 256}

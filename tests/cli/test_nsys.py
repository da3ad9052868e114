"""Nsight Systems' SQLite export."""

import pytest
from nsys_export import global_id, small_export


@pytest.fixture
def export():
    return small_export()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.sqlite"


def test_calls_and_work_have_the_categories_of_pytorch(tracepane, export, path):
    assert tracepane.sql(export.write(path), """
        SELECT name, category, ts, dur, extract_arg(arg_set_id, 'args.stream'),
               extract_arg(arg_set_id, 'args.bytes')
        FROM slice WHERE category != 'nvtx' ORDER BY ts""") == [
        ["cudaLaunchKernel", "cuda_runtime", 200, 700, None, None],
        ["gemm", "kernel", 1000, 3000, 7, None],
        ["cuMemcpyDtoH_v2", "cuda_driver", 3100, 1800, None, None],
        ["Memcpy DtoH", "gpu_memcpy", 4100, 700, 7, 64]]


def test_a_flow_stays_in_its_process(tracepane, export, path):
    export.call("cudaGraphLaunch_v10000", 10, 20, 1, pid=8)
    export.work("GRAPH_TRACE", 30, 90, 1, pid=8, graphId=3)
    export.work("MEMSET", 30, 90, 2, pid=9, bytes=4)
    assert tracepane.sql(export.write(path), """
        SELECT a.name, b.name FROM flow JOIN slice a ON a.id = slice_out
        JOIN slice b ON b.id = slice_in ORDER BY a.ts""") == [
        ["cudaGraphLaunch", "CUDA graph (3)"], ["cudaLaunchKernel", "gemm"],
        ["cuMemcpyDtoH_v2", "Memcpy DtoH"]]


def test_operators_are_pooled_without_their_ids(tracepane, export, path):
    assert tracepane.functions(export.write(path))["aten::mm"] == (1400, 3900)
    assert tracepane.sql(path, "SELECT name FROM slice WHERE ts = 100") == [["aten::mm, op_id = 1"]]


def test_samples_are_not_the_default_even_when_shared(tracepane, export, path):
    assert tracepane.functions(export.write(path), "--metric", "samples") == {
        "leaf": (2, 2), "main": (1, 3)}
    tracepane.run("export", path, "-o", "share.sqlite")
    assert "step" in tracepane.functions("share.sqlite")


def test_switches_in_any_order_give_states(tracepane, export, path):
    assert tracepane.sql(export.write(path), "SELECT ts, state FROM thread_state ORDER BY ts") == [
        [0, "Running"], [6000, "S"], [7000, "Running"]]


def test_only_what_has_events_is_kept(tracepane, export, path, tmp_path):
    export.string("hunter2")
    export.add("MPI_RANKS", globalTid=global_id(7, 7), rank=3)
    export.write(path)
    assert tracepane.sql(path, "SELECT name FROM process WHERE pid > 0") == [["train"]]
    tracepane.run("export", path, "--whole", "-o", "share.sqlite")
    assert b"hunter2" not in (tmp_path / "share.sqlite").read_bytes()
    assert [each.name for each in tmp_path.glob("report*")] == ["report.sqlite"]


def test_marks_and_ranges_across_threads(tracepane, export, path):
    for kind, start, end in [(34, 9500, None), (60, 8000, 9900), (75, 5, None)]:
        export.add("NVTX_EVENTS", start=start, end=end, eventType=kind, globalTid=global_id(7, 7),
                   textId=export.string(f"kind {kind}"))
    assert tracepane.sql(export.write(path), """
        SELECT name, dur, depth FROM slice WHERE name LIKE 'kind%' ORDER BY 1""") == [
        ["kind 34", 0, 0], ["kind 60", 1900, 0]]


def test_the_closed_format_is_refused_with_the_command(tracepane, tmp_path):
    (tmp_path / "a.nsys-rep").write_bytes(b"NVIDIA Tegra Profiler Report 2025@1@1@1v0.\n\x0b\0\1")
    assert "nsys export --type sqlite" in tracepane.error("report", "info", "a.nsys-rep")

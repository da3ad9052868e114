"""What a phone says of its memory, power, interrupts and GPU."""

import pytest
from perfetto_writer import SystemTrace, packet

COUNTERS = """select c.ts, t.name, value, pid from counter c join track t on t.id = track_id
    left join process_counter_track p on p.id = t.id left join process using (upid) order by 1, 2"""
SLICES = "select s.ts, s.dur, s.name, t.name from slice s join track t on t.id = track_id"


@pytest.fixture(params=["proto", "text"])
def save(request, tmp_path):
    def write(trace):
        path = tmp_path / "trace"
        path.write_bytes(trace.proto() if request.param == "proto" else trace.text().encode())
        return path

    return write


@pytest.fixture
def phone():
    trace = SystemTrace()
    trace.process(10, "app", {11: "helper"})
    trace.process(20, "kswapd")
    trace.switch(100, 0, 11)
    trace.switch(100, 1, 20)
    return trace


@pytest.fixture
def packets(tmp_path):
    def write(*parts):
        (tmp_path / "trace").write_bytes(b"".join(parts))
        return tmp_path / "trace"

    return write


def add(trace, ts, cpu, field, body, line=""):
    name, _, text = line.partition(": ")
    trace.add(ts, cpu, name, text, field, body)


def resident(trace, ts, cpu, size, is_own, memory):
    add(trace, ts, cpu, 313, {1: 1, 2: size, 3: is_own, 4: memory},
        f"rss_stat: mm_id={memory} curr={is_own} member=1 size={size}B")


def test_memory_goes_to_its_owner(tracepane, phone, save):
    resident(phone, 200, 0, 4096, 1, 7)
    resident(phone, 300, 1, 1024, 0, 7)
    resident(phone, 400, 1, 512, 0, 8)
    add(phone, 500, 1, 326, {2: -100, 3: 10}, "oom_score_adj_update: pid=10 oom_score_adj=-100")
    assert tracepane.sql(save(phone), COUNTERS) == [
        [200, "mem.rss.anon", 4096, 10], [300, "mem.rss.anon", 1024, 10],
        [500, "oom_score_adj", -100, 10]]


def test_frequencies(tracepane, phone, save):
    add(phone, 200, 0, 12, {1: 5, 2: 9, 3: 6}, "cpu_frequency_limits: min=5 max=9 cpu_id=6")
    add(phone, 300, 0, 332, {1: 1, 2: 70}, "gpu_frequency: state=70 gpu_id=1")
    path = save(phone)
    assert tracepane.sql(path, COUNTERS) == [
        [200, "Cpu 6 Max Freq Limit", 9, None], [200, "Cpu 6 Min Freq Limit", 5, None],
        [300, "gpufreq", 70, None]]
    assert tracepane.sql(path, "select p.name from track t join track p on p.id = t.parent_id") == [
        ["GPU 1"]]


def test_interrupts_survive_a_lost_exit(tracepane, phone, save):
    add(phone, 150, 1, 37, {1: 5}, "irq_handler_exit: irq=5 ret=handled")
    for ts, name in [(200, "timer"), (300, "disk")]:
        add(phone, ts, 1, 36, {1: 5, 2: name}, f"irq_handler_entry: irq=5 name={name}")
    add(phone, 350, 1, 37, {1: 5}, "irq_handler_exit: irq=5 ret=handled")
    add(phone, 360, 1, 24, {1: 3}, "softirq_entry: vec=3 [action=NET_RX]")
    add(phone, 390, 1, 25, {1: 3}, "softirq_exit: vec=3 [action=NET_RX]")
    assert tracepane.sql(save(phone), SLICES) == [
        [200, 100, "IRQ (timer)", "Irq Cpu 1"], [300, 50, "IRQ (disk)", "Irq Cpu 1"],
        [360, 30, "NET_RX", "SoftIrq Cpu 1"]]


def test_a_marker_ends_the_call_that_writes_it(tracepane, phone, packets):
    for start, marker in [(200, "B|10|draw"), (400, "E|10")]:
        add(phone, start, 0, 329, {1: 1})
        phone.mark(start + 10, 0, marker)
        add(phone, start + 20, 0, 330, {1: 1})
    path = packets(phone.proto(), packet({45: {1: {4: "x86_64"}}}))
    assert tracepane.sql(path, "select ts, dur, name, depth from slice") == [
        [200, 10, "sys_write", 0], [210, 200, "draw", 0], [400, 10, "sys_write", 1]]


def test_markers_of_drivers_and_a_failed_suspend(tracepane, phone, packets):
    add(phone, 200, 0, 348, {1: 10, 4: "commit", 5: ord("B")})
    add(phone, 250, 0, 348, {1: 10, 5: ord("E")})
    for ts, action, start in [(300, "suspend_enter", 1), (310, "thaw_processes", 1),
                              (320, "thaw_processes", 0)]:
        add(phone, ts, 0, 113, {1: action, 2: 3, 3: start})
    assert tracepane.sql(packets(phone.proto()), "select ts, dur, name from slice") == [
        [200, 50, "commit"], [300, 20, "suspend_enter(3)"], [310, 10, "thaw_processes(3)"]]


def test_batteries_and_rails(tracepane, packets):
    rails = [{1: 0, 2: "S2M_VDD_CPUCL2"}, {1: 1, 2: "ODD"}]
    path = packets(packet({38: {3: -2_000_000, 6: 8_000_000, 7: 4_000_000}}, 5),
                   packet({40: {1: rails, 2: [{1: 0, 2: 3, 3: 40}, {1: 1, 3: 7}]}}, 9))
    assert [row[:3] for row in tracepane.sql(path, COUNTERS)] == [
        [5, "batt.charge_uah", 2_000_000], [5, "batt.current_ua", -2_000_000],
        [5, "batt.power_mw", 8000], [5, "batt.voltage_uv", 4_000_000], [9, "power.ODD_uws", 7],
        [3_000_000, "power.rails.cpu.big", 40]]


def test_a_gpu_counter_describes_the_time_before_it(tracepane, packets):
    path = packets(packet({52: {1: {1: [{1: 4, 2: "Fill", 7: [26], 8: [22]}]}}}, 1),
                   packet({52: {2: [{1: 4, 2: 9}]}}, 10), packet({52: {2: [{1: 4, 3: 2.5}]}}, 20))
    assert tracepane.sql(path, "select ts, value, unit from counter join counter_track t "
                         "on t.id = track_id") == [[10, 2.5, "Pixel/s"], [20, 0, "Pixel/s"]]


def test_a_render_stage_is_a_slice_of_its_queue(tracepane, packets):
    interned = {24: [{1: 1, 2: "Compute"}, {1: 2, 2: "Dispatch"}], 1000: [{1: 1, 2: "add"}]}
    stage = {2: 30, 13: 1, 14: 2, 19: 1, 21: {1: {1: 8}}}
    path = packets(packet({12: interned, 13: 1, 53: stage}, 10), packet({53: stage}, 50))
    assert tracepane.sql(path, SLICES)[0] == [10, 30, "Dispatch", "Compute"]
    assert tracepane.sql(path, """select distinct extract_arg(arg_set_id, 'kernel_name'),
        extract_arg(arg_set_id, 'launch.grid_size.x') from slice""") == [["add", 8]]


def test_names_are_translated(tracepane, phone, packets):
    phone.mark(200, 0, "I|10|a.b")
    path = packets(packet({82: {4: {1: [{1: "a.b", 2: "Cart.add"}]}}}), phone.proto())
    assert tracepane.sql(path, "select name from slice") == [["Cart.add"]]


def test_packages_are_shared_only_with_the_whole_trace(tracepane, phone, packets):
    facts = """select kind, number, name, extract_arg(arg_set_id, 'version_code')
        from system_fact where kind != 'metadata'"""
    path = packets(packet({47: {1: [{1: "com.shop", 2: 10007, 5: 12}]}}),
                   packet({130: {1: [{1: 5, 2: "timer"}]}}), phone.proto())
    everything = [["interrupt", 5, "timer", None], ["package", 10007, "com.shop", 12]]
    assert tracepane.sql(path, facts) == everything
    tracepane.run("export", path, "--whole", "-o", "whole.sqlite")
    tracepane.run("export", path, "-o", "part.sqlite")
    assert tracepane.sql("whole.sqlite", facts) == everything
    assert tracepane.sql("part.sqlite", facts) == everything[:1]

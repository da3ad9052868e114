"""The modules of src/sql/modules, but for those on intervals."""

import re

import pytest
from android_stories import APP, LOADER, RENDER, SERVER, SYSTEM, Phone, shop
from perfetto_writer import MS, at, packet

ALL = "INCLUDE PERFETTO MODULE *;"
START = at(0)


def ask(tracepane, trace, module, sql):
    """`trace` is a Phone, the bytes of a file, or the name of one in tests/data."""
    path = tracepane.data / trace if isinstance(trace, str) else tracepane.directory / "trace"
    if not isinstance(trace, str):
        path.write_bytes(trace if isinstance(trace, bytes) else trace.proto())
    return tracepane.sql(path, f"INCLUDE PERFETTO MODULE {module}; {sql}")


def ms(*columns):
    """Durations, and times whose names end in ts, in the milliseconds of a story."""
    return ", ".join(f"({name} - {START * name.endswith('ts')}) / 1e6" for name in columns)


def items(tracepane):
    return tracepane.sql(tracepane.data / "shop.json",
                         "SELECT module, name, kind, columns FROM module_items")


@pytest.mark.parametrize("trace", [
    "shop.pftrace", "android.systrace", "server.data", "heap.pprof", "shop.json", "build.folded",
    "tool.er", "share-v1.sqlite"])
def test_every_table_can_be_read_in_any_format(tracepane, trace):
    tables = [(name, columns) for _, name, kind, columns in items(tracepane)
              if kind in ("table", "view")]
    assert len(tables) > 30
    text = tracepane.text("query", tracepane.data / trace, "--format", "tsv",
                          ALL + "".join(f"SELECT * FROM {name};" for name, _ in tables))
    assert [result.split("\n")[0] for result in text.split("\n\n")] == [
        columns.replace(", ", "\t") for _, columns in tables]


def test_every_name_is_documented(tracepane):
    manual = (tracepane.data.parents[1] / "doc/sql-modules.md").read_text()
    words = set(re.findall(r"[\w.]*\w", manual))
    assert {word for item in items(tracepane) if item[0] != "prelude"
            for word in item[:2]} <= words


@pytest.mark.parametrize("form", [Phone.proto, lambda phone: phone.text().encode()])
def test_startups_calls_and_locks_in_either_form_of_a_trace(tracepane, form):
    trace = form(shop())

    def rows(module, sql):
        return ask(tracepane, trace, "android." + module, sql)

    assert rows("startup.startups", f"""
        SELECT startup_id, {ms('ts', 'dur')}, package, s.startup_type, pid,
            android_sum_dur_for_startup_and_slice(startup_id, 'flush*') / 1e6,
            android_sum_dur_on_main_thread_for_startup_and_slice(startup_id, '[fm]*e') / 1e6
        FROM android_startups s JOIN android_startup_processes USING (startup_id)""") == [
        [7, 0, 400, "com.shop", "cold", APP, 6, 170]]
    assert rows("binder", f"""
        SELECT interface, method_name, client_tid, server_tid, server_pid, is_main_thread,
            is_sync, {ms('client_ts', 'client_dur', 'server_dur')} FROM android_binder_txns""") == [
        ["IPackageManager", "getPackageInfo", APP, SERVER, SYSTEM, 1, 1, 310, 40, 39.98]]
    assert rows("binder", """
        SELECT pid, slice_name, event_count FROM android_binder_metrics_by_process
        ORDER BY 2""") == [[SYSTEM, "binder reply", 1], [APP, "binder transaction", 1]]
    assert rows("binder", f"""
        SELECT thread_state_type, thread_state, {ms('thread_state_dur')}
        FROM android_sync_binder_thread_state_by_txn WHERE thread_state_dur > 1e6""") == [
        ["binder_txn", "S", 40], ["binder_reply", "Running", 39.98]]
    assert rows("startup.startups", f"""
        SELECT {ms('slice_dur')}, process IS (SELECT name FROM process WHERE pid = {SYSTEM}),
            is_main_thread
        FROM (SELECT 39e6 AS ns UNION SELECT 40e6),
            android_binder_transaction_slices_for_startup(7, ns)""") == [[40, 1, 1]]
    assert rows("monitor_contention", f"""
        SELECT short_blocking_method, blocked_method, blocked_src, blocking_thread_name,
            blocking_thread_tid, waiter_count, is_blocked_thread_main, {ms('dur')}
        FROM android_monitor_contention""") == [
        ["com.shop.Cache.fill", "int com.shop.Cache.get()", "Cache.java:12", "loader", LOADER, 0, 1,
         20]]


def test_span_joins_take_the_tables_and_views_of_modules(tracepane):
    assert ask(tracepane, shop(), "android.*", f"""
        CREATE VIRTUAL TABLE j USING SPAN_JOIN(android_frames, android_startups);
        SELECT frame_id, package, {ms('dur')} FROM j""") == [[100, "com.shop", 12]]


def test_frames(tracepane):
    def rows(sql):
        return ask(tracepane, "shop.pftrace", "android.frames.*", sql)

    assert rows(f"""
        SELECT {ms('f.ts', 'dur')}, process_name, d.id = do_frame_id, tid
        FROM android_frames f JOIN android_frames_choreographer_do_frame d USING (frame_id)
        JOIN android_frames_draw_frame r USING (frame_id) JOIN thread ON utid = r.render_thread_utid
        WHERE frame_id = 104""") == [[564, 26, "com.shop", 1, RENDER]]
    assert rows(f"SELECT frame_id FROM android_first_frame_after({at(564)})") == [[105]]
    assert rows(f"""
        SELECT frame_id, {ms('overrun', 'cpu_time', 'ui_time')}, was_slow_frame, was_big_jank
        FROM android_frame_stats WHERE was_jank""") == [
        [104, 10, 26.5, 23.5, 1, None], [106, 4, 20.5, 2.5, 1, None],
        [109, 15, 31.5, 28.5, 1, None]]


def test_time_to_display(tracepane):
    phone = shop()
    phone.launch(2000, 2100, number=8, result="-hot")
    phone.frame(200, 2050)
    assert ask(tracepane, phone, "android.startup.time_to_display", f"""
        SELECT startup_id, ttid_frame_id, ttfd_frame_id,
            {ms('time_to_initial_display', 'time_to_full_display')}
        FROM android_startup_time_to_display""") == [
        [7, 100, 101, 396, 425], [8, 200, None, 55, None]]


def test_jank_types(tracepane):
    assert ask(tracepane, "shop.json", "android.frames.jank_type", """
        SELECT android_is_app_jank_type(column1), android_is_sf_jank_type(column1),
            android_is_missed_frame_type(column1)
        FROM (VALUES ('Buffer Stuffing, App Deadline Missed'),
            ('SurfaceFlinger GPU Deadline Missed'), ('Dropped Frame'),
            ('SurfaceFlinger Stuffing'), (NULL))""") == [
        [1, 0, 1], [0, 1, 1], [0, 0, 1], [0, 0, 0], [None, None, None]]


def test_frames_of_a_system_that_does_not_number_them(tracepane):
    phone = Phone()
    phone.vsyncs(8)
    phone.frame(None, 16)
    phone.frame(None, 48, ui=20, late=1)
    assert ask(tracepane, phone.text().encode(), "android.frames.*", f"""
        SELECT frame_id, {ms('dur', 'overrun', 'app_vsync_delay')} FROM android_frames
        JOIN android_frame_stats USING (frame_id)
        JOIN android_app_vsync_delay_per_frame USING (frame_id)""") == [
        [1, 5, -11, 0], [2, 23, 8, 1]]


def test_starts_of_processes(tracepane):
    def rows(*tasks):
        phone = Phone()
        for start in 1, 10, 90:
            with phone.thread(SYSTEM, start):
                phone.work("Start proc: com.shop", 2)
        with phone.thread(APP, 20):
            for name in "bindApplication", "other", *tasks:
                phone.work(name, 5)
        return ask(tracepane, phone, "android.app_process_starts", f"""
            SELECT pid, reason, intent, {ms('proc_start_ts', 'total_dur')}
            FROM android_app_process_starts""")

    assert rows("performCreate:com.shop.Main", "serviceCreate: x") == [
        [APP, "activity", "com.shop.Main", 10, 25]]
    assert rows("serviceCreate: Data{{token=t@1 className=com.shop.Sync more}}") == [
        [APP, "service", "com.shop.Sync", 10, 25]]
    assert rows() == [[APP, "provider", None, 10, 15]]


def test_packages_of_processes(tracepane):
    processes = [(2, 0, "kthreadd", 0), (3, 2, "kswapd0", 0), (10, 1, "renamed", 1010001),
                 (11, 1, "org.b.mail:sync", 10002), (12, 1, "org.a:web", 99001)]
    packages = [("org.a", 10001), ("org.b", 10002), ("org.b.mail", 10002)]
    trace = (packet({2: {1: [dict(zip((1, 2, 3, 5), process)) for process in processes]}}, 1)
             + packet({47: {1: [{1: name, 2: uid, 5: 3} for name, uid in packages]}}, 2))
    assert ask(tracepane, trace, "android.process_metadata", """
        SELECT uid, user_id, shared_uid, package_name, version_code, is_kernel_task
        FROM android_process_metadata WHERE pid > 2 ORDER BY pid""") == [
        [0, 0, None, None, None, 1], [10001, 10, None, "org.a", 3, 0],
        [10002, 0, 1, "org.b.mail", 3, 0], [99001, 0, None, "org.a", 3, 0]]


def test_memory_and_scores(tracepane):
    phone = Phone()
    with phone.thread(SYSTEM, 14):
        phone.work("updateOomAdj_activityChange", 2)
    with phone.thread(APP, 10):
        for time, member, size in (10, 1, 100), (20, 0, 30), (20, 1, 200), (30, 2, 4):
            phone.trace.add(at(time), phone.cpu, "rss_stat", "", 313, {1: member, 2: size})
        for time, score in (12, 900), (25, 0):
            phone.trace.add(at(time), phone.cpu, "oom_score_adj_update", "", 326,
                            {2: score, 3: APP})
        phone.now = 40
    assert ask(tracepane, phone, "linux.memory.process", f"""
        SELECT {ms('ts')}, dur, anon_rss, rss, swap, anon_rss_and_swap, rss_and_swap
        FROM memory_rss_and_swap_per_process WHERE pid = {APP}""") == [
        [10, 10 * MS, 100, None, None, 100, None], [20, 10 * MS, 200, 230, None, 200, 230],
        [30, 10 * MS + 1, 200, 230, 4, 204, 234]]
    assert ask(tracepane, phone, "android.memory.process", f"""
        SELECT {ms('ts')}, bucket, oom_adj_reason, anon_rss
        FROM memory_oom_score_with_rss_and_swap_per_process WHERE dur > 1""") == [
        [10, None, None, 100], [12, "cached", None, 100], [20, "cached", None, 200],
        [25, "foreground", "activityChange", 200], [30, "foreground", "activityChange", 200]]


def test_devices(tracepane):
    phone = Phone()
    for time, gpu, rate in (1, 1, 300), (2, 0, 100), (5, 0, 200):
        phone.trace.add(at(time), 0, "gpu_frequency", "", 332, {1: gpu, 2: rate})
    for time, state in (1, 2), (4, 2**32 - 1):
        phone.trace.add(at(time), 0, "cpu_idle", "", 13, {1: state, 2: 0})
    phone.trace.packets += [
        packet({38: {1: 4000, 3: 50}}, at(1)),
        packet({130: {1: {1: 9, 2: "timer"}}}, at(1)),
        packet({40: {1: [{1: 0, 2: "S2S_VDD_G3D", 3: "graphics"}, {1: 1, 2: "SPARE"}]}}, at(1)),
        *(packet({40: {2: {1: 0, 3: energy}}}, at(time)) for time, energy in [(2, 10), (6, 30)])]
    for module, sql, rows in [
        ("android.gpu.frequency", f"gpu_id, {ms('dur')}, gpu_freq, prev_gpu_freq "
         "FROM android_gpu_frequency", [[0, 3, 100, None], [0, 1, 200, 100], [1, 5, 300, None]]),
        ("linux.cpu.idle", f"cpu, {ms('dur')}, idle FROM cpu_idle_counters",
         [[0, 3, 2], [0, 2, -1]]),
        ("android.battery", "charge_uah, current_ua, voltage_uv FROM android_battery_charge",
         [[4000, 50, None]]),
        ("linux.irqs", "irq_id, name FROM linux_interrupt_mapping", [[9, "timer"]]),
        ("android.power_rails", "raw_power_rail_name, friendly_name, subsystem_name "
         "FROM android_power_rails_metadata",
         [["S2S_VDD_G3D", "gpu", "graphics"], ["SPARE", None, None]]),
        ("android.power_rails", "round(average_power, 3), energy_delta "
         "FROM android_power_rails_counters", [[5, None], [None, 20]]),
    ]:
        assert ask(tracepane, phone, module, "SELECT " + sql) == rows


@pytest.fixture
def worker():
    """A thread runs for 10 ms at 1 GHz, waits for 5, and runs for 10 at 2 GHz, beside another."""
    phone = Phone()
    with phone.thread(APP, 10), phone.slice("outer"):
        phone.trace.frequency(at(1), phone.cpu, 1_000_000)
        phone.trace.frequency(at(22), phone.cpu, 2_000_000)
        phone.work("inner", 10)
        phone.rest(5, "D")
        phone.work("inner", 4)
        phone.now += 6
    with phone.thread(LOADER, 12):
        phone.work("inner", 2)
    phone.trace.wake(at(11), 0, LOADER)
    return phone


@pytest.mark.parametrize("module, sql, rows", [
    ("linux.cpu.frequency", f"{ms('ts', 'dur')}, freq FROM cpu_frequency_counters",
     [[1, 21, 1000000], [22, 13, 2000000]]),
    ("linux.cpu.utilization.process", "* FROM cpu_cycles_per_process",
     [[1, 30 * 10**9, 30, 20 * MS, 1000000, 2000000, 1500000]]),
    ("linux.cpu.utilization.thread", "tid, megacycles FROM cpu_cycles_per_thread JOIN thread "
     "USING (utid)", [[APP, 30]]),
    ("linux.cpu.utilization.system", "c.megacycles, cpu FROM cpu_cycles c, cpu_cycles_per_cpu",
     [[30, 2]]),
    ("linux.cpu.utilization.slice", "name, megacycles FROM cpu_cycles_per_thread_slice",
     [["outer", 30], ["inner", 10], ["inner", None], ["inner", 8]]),
    ("slices.cpu_time", f"{ms('cpu_time')} FROM thread_slice_cpu_time", [[20], [10], [2], [4]]),
    ("slices.cpu_time", "megacycles FROM thread_slice_cpu_cycles", [[30], [10], [None], [8]]),
    ("slices.flat_slices", f"slice_id, root_id, {ms('ts', 'dur')} FROM _slice_flattened",
     [[1, 0, 10, 10], [2, 2, 12, 2], [0, 0, 20, 5], [3, 0, 25, 4], [0, 0, 29, 6]]),
    ("slices.hierarchy", "id, depth FROM _slice_ancestor_and_self(3)", [[3, 1], [0, 0]]),
    ("slices.hierarchy", "id FROM _slice_descendant_and_self(0)", [[0], [1], [3]]),
    ("sched.states", "sched_state_io_to_human_readable_string(column1, column2) "
     "FROM (VALUES ('D', 1), ('D', 0), ('R+', NULL), ('Running', NULL))",
     [["Uninterruptible Sleep (IO)"], ["Uninterruptible Sleep (non-IO)"], ["Runnable (Preempted)"],
      ["Running"]]),
    ("slices.time_in_state", f"state, {ms('dur')} FROM thread_slice_time_in_state WHERE id = 0",
     [["D", 5], ["Running", 20]]),
    ("slices.self_dur", f"{ms('self_dur')} FROM slice_self_dur", [[11], [10], [2], [4]]),
    ("slices.stack", "count(*), parent_stack_id = 0 FROM slice_with_stack_id GROUP BY stack_id "
     "ORDER BY min(id)", [[1, 1], [2, 0], [1, 1]]),
    ("slices.stack", "a.id FROM slice_with_stack_id s, ancestor_slice_by_stack(stack_id) a "
     "WHERE s.id = 3", [[0], [0], [1], [3]]),
    ("slices.stack", "d.id FROM slice_with_stack_id s, descendant_slice_by_stack(stack_id) d "
     "WHERE s.id = 0", [[0], [1], [3]]),
    ("sched.time_in_state", f"state, percentage_in_state FROM sched_time_in_state_for_thread "
     f"JOIN thread USING (utid) WHERE tid = {APP}", [["D", 20], ["Running", 80]]),
    ("sched.time_in_state", f"state, {ms('dur')} FROM thread, sched_time_in_state_for_thread_in_"
     f"interval({at(18)}, {5 * MS}, utid) WHERE tid = {APP}", [["D", 3], ["Running", 2]]),
    ("sched.thread_level_parallelism", f"{ms('ts')}, active_cpu_count FROM sched_active_cpu_count",
     [[0, 0], [10, 1], [12, 2], [14, 1], [20, 0], [25, 1], [35, 0]]),
    ("sched.thread_level_parallelism", "* FROM sched_runnable_thread_count",
     [[at(11), 1], [at(12), 0]]),
    ("sched.thread_level_parallelism", "* FROM sched_uninterruptible_sleep_thread_count",
     [[at(20), 1], [at(25), 0]]),
])
def test_threads_and_slices(tracepane, worker, module, sql, rows):
    assert ask(tracepane, worker, module, "SELECT " + sql) == rows


@pytest.mark.parametrize("trace", ["server.data", "app.cpuprofile", "build.folded", "tool.er",
                                   "app.simpleperf.data", "page.gecko.json"])
def test_summary_trees_agree_with_the_report(tracepane, trace):
    report = tracepane.rows("functions", tracepane.data / trace, "--limit", 10000)
    samples = sum(row["self_samples"] for row in report)
    for tree in "cpu_profiling_summary_tree", "linux_perf_samples_summary_tree":
        assert samples and ask(tracepane, trace, "*", f"""
            SELECT sum(self_count), sum(cumulative_count) FILTER (WHERE parent_id IS NULL),
                (SELECT sum(sample_count) FROM cpu_profiling_samples)
            FROM {tree}""") == [[samples] * 3]


def test_a_heap_profile_has_only_the_heap_tree(tracepane):
    assert ask(tracepane, "heap.pprof", "*", """
        SELECT sum(self_size), sum(cumulative_size) FILTER (WHERE parent_id IS NULL),
            sum(self_alloc_size), (SELECT count(*) FROM cpu_profiling_summary_tree)
        FROM android_heap_profile_summary_tree""") == [[3172, 3172, None, 0]]

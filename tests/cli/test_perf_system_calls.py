"""The stored form of system calls, in files that need no kernel."""

from perf_data import varint
from test_perf import APP, PID, recording, save

JOURNAL, LOST, MACHINE = range(3)
ENTER, LEAVE, PATH, FORK, EXIT, SEEN = range(6)
ARM64, OPENAT, CLOSE, WRITE, FUTEX, CWD = 183, 56, 57, 64, 98, -100


def note(data, time, variant, body):
    head = data.pack("iiQBBHI", 0, 0, time, 4, variant, 0, len(body))
    data.add(65, head + body + bytes(-len(body) % 8), 0x7470)


def field(value):
    if isinstance(value, str):
        return field(len(value)) + value.encode()
    return varint(2 * value if value >= 0 else -2 * value - 1)


def entry(kind, *values):
    """It comes 10 ns after the last."""
    fields = b"".join(map(field, values))
    return varint(len(fields) << 4 | kind << 1 | 1) + varint(10) + 2 * varint(PID) + fields


def opening(path, result, is_cut=False):
    return (entry(ENTER, OPENAT, 7, CWD, 1, 0) + entry(PATH, OPENAT, int(is_cut), path)
            + entry(LEAVE, OPENAT, result))


def writing(fd, size):
    return entry(ENTER, WRITE, 1, fd) + entry(LEAVE, WRITE, size)


def journal(*entries):
    data = recording()
    data.sample(500, PID, [APP], 400)
    note(data, 900, MACHINE, data.words(ARM64))
    note(data, 1000, JOURNAL, b"".join(entries))
    return data


def calls(tracepane, data):
    return tracepane.sql(save(tracepane, data), """
        SELECT name, dur, extract_arg(arg_set_id, 'args.fname'),
               coalesce(extract_arg(arg_set_id, 'args.errno'), extract_arg(arg_set_id, 'args.ret'))
        FROM slice ORDER BY ts""")


def test_names_results_and_what_is_learnt_later(tracepane):
    data = journal(opening("log", 3), opening("/gone", -2), opening("/lo", 4, is_cut=True),
                   opening("/lo", 5, is_cut=True), writing(3, 7), entry(SEEN, 1, CWD, 0, "/var"),
                   entry(SEEN, 1, 4, 0, "/long"), entry(ENTER, FUTEX, 0))
    assert calls(tracepane, data) == [
        ["openat", 20, "/var/log", 3], ["openat", 20, "/gone", "ENOENT"],
        ["openat", 20, "/long", 4], ["openat", 20, "/lo...", 5], ["write", 10, "/var/log", 7],
        ["futex", -1, None, None]]
    assert {row["name"] for row in tracepane.rows("io", save(tracepane, data))} == {
        "openat", "write"}


def test_a_look_that_began_before_the_number_was_reused_names_nothing(tracepane):
    data = journal(writing(3, 1), entry(ENTER, CLOSE, 1, 3), entry(LEAVE, CLOSE, 0),
                   opening("/lo", 3, is_cut=True), entry(SEEN, 55, 3, 0, "/old"))
    assert [file for _, _, file, _ in calls(tracepane, data)] == [None, None, "/lo..."]


def test_a_loss_forgets_the_files_and_drops_the_call_around_it(tracepane):
    data = journal(opening("/a", 3), writing(3, 1), writing(3, 2), writing(3, 3))
    note(data, 1063, LOST, data.words(1066))
    assert calls(tracepane, data)[1:] == [["write", 10, "/a", 1], ["write", 10, None, 3]]
    assert [count for text, count in tracepane.warnings(save(tracepane, data)).items()
            if "left out" in text] == [1]


def test_a_journal_that_is_cut_off_is_read_in_part(tracepane):
    data = journal(opening("/a", 3), writing(3, 1), opening("/b", 4)[:3])
    assert len(calls(tracepane, data)) == 2
    assert any("malformed" in text for text in tracepane.warnings(save(tracepane, data)))

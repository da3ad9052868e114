"""Call chains in perf.data that stop short of the thread's first function."""

import perf_data as perf
import pytest
from perf_data import Event, PerfData

APP, KERNEL, PID = 0x400000, 0xFFFFFFFF81000000, 42


def read(tracepane, user, kernel=0, release="6.1.0", event=None, end=()):
    """The frames of one sample from the root on, and the warnings of incomplete stacks."""
    data = PerfData([event or Event()])
    data.features[4] = data.string(release)
    data.mmap(0, PID, APP, 0x10000, "/nowhere/app")
    data.sample(1000, PID, [APP + 16] * user + list(end), kernel=[KERNEL] * kernel)
    path = tracepane.directory / "test.data"
    path.write_bytes(data.file())
    names = [row["name"] for row in tracepane.rows("tree", path)]
    return names, [message for message in tracepane.warnings(path) if "incomplete" in message]


@pytest.mark.parametrize("user, kernel, release, is_cut", [
    (127, 0, "6.1.0", True), (126, 0, "6.1.0", False), (128, 0, "6.1.0", False),
    (120, 7, "6.1.0", True), (120, 5, "6.1.0", False), (0, 127, "6.1.0", True),
    (127, 7, "6.19.0", True), (120, 5, "4.4.0", True), (126, 0, "3.10.0-1160.el7", True),
])
def test_a_chain_at_the_limit_of_the_kernel(tracepane, user, kernel, release, is_cut):
    names, warnings = read(tracepane, user, kernel, release)
    assert ("[incomplete stack]" in names) == is_cut
    assert ["perf_event_max_stack" in message for message in warnings] == [True] * is_cut


@pytest.mark.parametrize("end, cause", [
    (1, "copie"), (2, "unwind tables"), (3, "exidx"), (4, "no code"), (5, "could not read")])
def test_a_chain_that_was_unwound_while_recording(tracepane, end, cause):
    event = Event(fields=perf.USUAL, registers=0xFF0FFF)
    whole, warnings = read(tracepane, 127, event=event)
    assert "[incomplete stack]" not in whole and not warnings
    names, warnings = read(tracepane, 2, event=event, end=[end])
    assert names == ["[incomplete stack]", *whole[:2]] and cause in warnings[0]

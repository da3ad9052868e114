"""Recordings large enough to be read in many pieces, compared with what was written."""

import random

import perf_data as perf
import pytest
from perf_data import Event, PerfData

APP, KERNEL, PIDS, SAMPLES = 0x400000, 0xFFFFFFFF81000000, (41, 42, 43), 7000
FRAMES = """select c.id, c.parent_id, m.name, f.rel_pc from stack_profile_callsite c
    join stack_profile_frame f on f.id = c.frame_id
    join stack_profile_mapping m on m.id = f.mapping"""


def recording(seed, order="<", fields=perf.RAW):
    """Also gives the user's frames of each sample, from the leaf on. Raw data is full of what looks
    like records, and processes keep mapping other files at one address."""
    draw = random.Random(seed)
    data = PerfData([Event(fields=perf.USUAL | fields)], order)
    data.mmap(0, -1, KERNEL, 0x10000, "[kernel.kallsyms]_text")
    for pid in PIDS:
        data.comm(0, pid, "app")
    mapped, stacks = {}, []
    for time in range(1, SAMPLES + 1):
        pid = PIDS[time // 50 % 3 if draw.randrange(9) else 0]
        if pid not in mapped or draw.randrange(700) == 0:
            mapped[pid] = f"/nowhere/{draw.randrange(3)}"
            data.mmap(time, pid, APP, 0x10000, mapped[pid])
        offsets = [16 * draw.randrange(1, 5) for _ in range(draw.randrange(1, 18))]
        decoy = data.pack("IHH", 9, 2, 8 * draw.randrange(1, 200))
        data.sample(time, pid, [APP + offset for offset in offsets] + [0] * (time % 7 == 0),
                    period=time, cpu=time % 3,
                    kernel=[KERNEL + 32] * draw.choice([0, 0, 0, 1, 3]),
                    raw=bytes(4) + decoy * (600 if time % 400 < 8 else draw.choice([0, 0, 9])))
        stacks.append([(mapped[pid], offset - (i > 0)) for i, offset in enumerate(offsets)])
    return data, stacks


def user_stacks(tracepane, path, *flags):
    frames = {row[0]: row[1:] for row in tracepane.sql(path, FRAMES, *flags)}
    stacks = []
    for [callsite] in tracepane.sql(path, "select callsite_id from sample order by ts", *flags):
        stacks.append([])
        while callsite is not None:
            callsite, name, address = frames[callsite]
            stacks[-1] += [(name, address)] * name.startswith("/nowhere")
    return frames, stacks


@pytest.mark.parametrize("order, fields", [
    ("<", perf.IDENTIFIER | perf.ADDR | perf.CPU), (">", perf.RAW)])
def test_each_sample_has_its_stack_under_the_same_ids_for_any_jobs(tracepane, order, fields):
    data, stacks = recording(1, order, fields)
    path = tracepane.directory / "test.data"
    path.write_bytes(data.file())
    alone = user_stacks(tracepane, path, "--jobs", 1)
    assert alone[1] == stacks
    assert user_stacks(tracepane, path, "--jobs", 5) == alone


def test_samples_end_at_a_damaged_record_though_sound_ones_follow(tracepane):
    data, stacks = recording(3)
    damaged = len(data.records) * 2 // 3
    data.records[damaged] = data.pack("IHH", 9, 2, 0) + data.records[damaged][8:]
    path = tracepane.directory / "test.data"
    path.write_bytes(data.file())
    kept = sum(record[0] == 9 for record in data.records[:damaged])
    assert user_stacks(tracepane, path)[1] == stacks[:kept]
    assert [count for message, count in tracepane.warnings(path).items()
            if "not whole records" in message] == [sum(map(len, data.records[damaged:]))]


def test_samples_with_only_the_usual_fields_read_as_others_do(tracepane):
    def samples(fields):
        path = tracepane.directory / "test.data"
        path.write_bytes(recording(4, fields=fields | perf.ID | perf.CPU)[0].file())
        return tracepane.sql(path, "select * from sample")

    assert samples(0) == samples(perf.RAW)

"""What perf records, read by perf and by tracepane."""

import re
from collections import Counter

import pytest
from recording import WITH_FRAMES, WITHOUT_FRAMES, build, perf, perf_record, perf_samples


def demo():
    return perf_record("-F", 2000, "-g", build("../../contrib/demo.c", *WITH_FRAMES), 0.2)


def self_samples(tracepane, path, program):
    return {row["name"]: row["self_samples"]
            for row in tracepane.rows("functions", path, "--no-inline")
            if row["object"] == program and row["self_samples"] and row["name"][0] != "["}


def test_functions_agree(tracepane):
    ours, theirs = self_samples(tracepane, demo(), "demo"), perf_samples(demo(), "sym")
    assert max(ours, key=ours.get) == "is_listed"
    assert ours == {name: theirs.get(name) for name in ours}
    assert tracepane.report("info", demo())["samples"] == sum(theirs.values())


def test_lines_agree(tracepane):
    ours = Counter()
    for row in tracepane.rows("lines", demo()):
        if row["file"].endswith("demo.c") and row["self_samples"]:
            ours[f"demo.c:{row['line']}"] += row["self_samples"]
    theirs = perf_samples(demo(), "srcline")
    assert ours and ours == {line: count for line, count in theirs.items() if "demo.c" in line}


@pytest.mark.parametrize("options", [["-z"], ["--threads"], ["--buildid-mmap", "--sample-cpu"]])
def test_other_ways_to_record(tracepane, options):
    if "-z" in options:
        tracepane.needs("zstd")
    path = perf_record(*options, "-g", build("crew.c", *WITH_FRAMES), 30)
    ours, theirs = self_samples(tracepane, path, "crew"), perf_samples(path, "sym")
    assert {"bottom", "hold_lock", "offspring"} <= set(ours)
    assert ours == {name: theirs.get(name) for name in ours}


def bare(name):
    """Without the scopes, template arguments and parameters, which perf gives only at times."""
    name = re.sub(r"operator\s*(\(\)|[^\w\s(]+?(?=\s*(<\w|\(|$)))", "operator", name)
    while (less := re.sub(r"<[^<>()]*>|\([^<>()]*\)|\{[^{}]*\}|\[[^\[\]]*\]", "", name)) != name:
        name = less
    return name.replace(" const", "").split("::")[-1].strip().split(" ")[-1].split(".")[0]


def script_frames(path, inline):
    """For each sample its addresses, names and load objects, from the leaf on."""
    text = perf("script", "-i", path, "-F", "tid,ip,sym,dso", inline, "--max-stack", 1000)
    return [re.findall(r"^\s+([0-9a-f]+) (.*) \((.*)\)$", sample, re.M)
            for sample in text.strip().split("\n\n")]


def perf_stacks(path, program):
    """The program's own frames, from the leaf on, of each sample that perf unwound to the end.

    addr2line gives an inlined function that has no linkage name the name of the symbol around it.
    Such a frame is None here."""
    for plain, frames in zip(script_frames(path, "--no-inline"), script_frames(path, "--inline")):
        if not plain or not re.search("^_start$|clone|thread_start", plain[-1][1]):
            continue
        symbols = {address: bare(name) for address, name, where in plain if where == str(program)}
        own = [(address, bare(name)) for address, name, _ in frames if address in symbols]
        callers = [address for address, _ in own[1:]] + [None]
        yield tuple(None if address == caller and name == symbols[address] else name
                    for (address, name), caller in zip(own, callers))


def our_stacks(tracepane, path, program):
    stacks, path_to_row = Counter(), []
    for row in tracepane.rows("tree", path):
        path_to_row[row["depth"]:] = [row]
        stacks[tuple(bare(frame["name"]) for frame in reversed(path_to_row)
                     if frame["object"] == program.name)] += row["self_samples"]
    return +stacks


def fits(pattern, stack):
    return len(pattern) == len(stack) and all(a in (None, b) for a, b in zip(pattern, stack))


@pytest.mark.parametrize("source", ["crew.c", "ledger.cpp"])
def test_unwound_stacks_with_inlines_agree(tracepane, source):
    tracepane.needs("libiberty")
    program = build(source, *WITHOUT_FRAMES)
    path = perf_record("-F", 500, "--call-graph", "dwarf", program)
    theirs, ours = Counter(perf_stacks(path, program)), our_stacks(tracepane, path, program)
    assert max(map(len, theirs)) > 8 and theirs.total() > 0.7 * ours.total()
    for pattern, count in theirs.items():
        found = sum(samples for stack, samples in ours.items() if fits(pattern, stack))
        assert found >= count, pattern


def test_instruction_weights_agree(tracepane):
    tracepane.needs("capstone")
    text = perf("annotate", "-i", demo(), "--stdio", "--show-nr-samples", "--no-source",
                "-s", "is_listed")
    theirs = {int(address, 16): int(count)
              for count, address in re.findall(r"^ +(\d+) +: +([0-9a-f]+):", text, re.M)}
    rows = tracepane.rows("disasm", demo(), "--function", "is_listed")
    assert sum(theirs.values()) > 0
    assert {int(row["address"], 16): row["self_samples"] for row in rows} == theirs

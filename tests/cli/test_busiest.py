"""The first screen of a trace that has only scheduling."""

from trace_dat import TraceDat, switch


def test_it_says_who_ran(tracepane, tmp_path):
    path = tmp_path / "trace.dat"
    path.write_bytes(TraceDat().version_6([[
        switch(0, 0, 0, 3), switch(3000, 3, 1, 6), switch(6000, 6, 1, 4), switch(10000, 4, 1, 0),
        switch(20000, 0, 0, 3)]]))
    first = tracepane.rows("findings", path)[0]
    assert (first["kind"], first["cost"], first["share"]) == ("busiest", 6000, 0.6)
    assert first["text"].startswith("worker0 (2 threads) runs for 6.00 us of the 10.0 us")
    assert first["text"].endswith("0.5 CPUs are busy on average")
    assert [row["tid"] for row in tracepane.report("summary", path)["thread_states"]] == [4, 3, 6]


def test_it_leaves_slices_their_place(tracepane):
    path = tracepane.data / "android.systrace"
    assert "busiest" not in [row["kind"] for row in tracepane.rows("findings", path)]
    assert "thread_states" not in tracepane.report("summary", path)

"""Files that have only the costs of functions and calls: callgrind, Xdebug and cProfile."""

import marshal
import pstats
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

DATA = Path(__file__).parent.parent / "data"


@pytest.fixture
def save(tmp_path):
    def write(text):
        (tmp_path / "callgrind.out").write_text(text)
        return tmp_path / "callgrind.out"

    return write


def random_graph(seed, size, scale):
    """Own costs, and calls to higher numbers that share out each callee's total."""
    choose = random.Random(seed)
    own = [choose.randrange(scale) for _ in range(size)]
    calls, total = {}, list(own)
    for callee in range(size - 1, 0, -1):
        callers = choose.sample(range(callee), min(callee, 3))
        cuts = sorted(choose.randint(0, total[callee]) for _ in callers[1:])
        for caller, low, high in zip(callers, [0, *cuts], [*cuts, total[callee]]):
            calls[caller, callee] = high - low
            total[caller] += high - low
    return own, total, calls


@pytest.mark.parametrize("scale", [5, 10**4, 10**16])
def test_self_total_and_calls_stay_exact(tracepane, save, scale):
    own, total, calls = random_graph(scale, 60, scale)
    lines = ["events: Ir"]
    for function, cost in enumerate(own):
        lines += [f"fn=f{function}", f"1 {cost}"]
    for (caller, callee), cost in calls.items():
        lines += [f"fn=f{caller}", f"cfn=f{callee}", "calls=1 1", f"2 {cost}"]
    path = save("\n".join(lines))
    assert tracepane.functions(path) == {
        f"f{i}": (own[i], total[i]) for i in range(len(own)) if total[i]}
    found = Counter()
    for caller, callee, cost in tracepane.sql(path, """select p.name, c.name, c.total
            from selection_tree c join selection_tree p on p.id = c.parent_id"""):
        found[int(caller[1:]), int(callee[1:])] += cost
    assert found == +Counter(calls)


def test_lines_names_and_objects(tracepane):
    path = DATA / "sort.callgrind"
    assert tracepane.functions(path) == {
        "main": (10, 1000), "sort": (700, 990), "compare": (290, 290)}
    assert {(row["file"], row["line"]): row["self"] for row in tracepane.rows("lines", path)
            if row["name"] == "sort" and row["self"]} == {("sort.c", 12): 500, ("swap.h", 3): 200}
    assert tracepane.functions(path, "--metric", "D1mr")["sort"] == (7, 7)


def test_a_cycle_hangs_below_its_entry_by_real_calls(tracepane, save):
    edges = [("main", "a", 111), ("a", "b", 900), ("b", "c", 800), ("c", "a", 700), ("c", "c", 5)]
    path = save("events: Ir\nfn=a\n1 1\nfn=b\n1 10\nfn=c\n1 100\n" + "".join(
        f"fn={caller}\ncfn={callee}\ncalls=1 1\n1 {cost}\n" for caller, callee, cost in edges))
    assert tracepane.functions(path) == {
        "main": (0, 111), "a": (1, 111), "b": (10, 110), "c": (100, 100)}


def test_xdebug_is_summed_and_cut_to_fit(tracepane, save):
    call = "fl=(2)\nfn=(1) php::strlen\n3 2 0\n\n"
    path = save("version: 1\ncreator: xdebug 3.2\nevents: Time_(10ns) Memory_(bytes)\n\n"
                "fl=(2) php:internal\n" + 2 * call +
                "fl=(1) a.php\nfn=(2) {main}\n1 9 32\n" +
                2 * "cfl=(2)\ncfn=(1)\ncalls=1 0 0\n3 3 0\n")
    assert tracepane.functions(path) == {"{main}": (90, 130), "php::strlen": (40, 40)}
    assert "cut off" in "".join(tracepane.warnings(path))
    assert not tracepane.warnings(save(path.read_text() + "summary: 13 32\n"))


def test_estimates_are_marked_even_when_shared(tracepane):
    tracepane.run("export", DATA / "sort.callgrind", "-o", "share.sqlite")
    for path in DATA / "sort.callgrind", "share.sqlite":
        done = tracepane.run("report", "tree", path)
        assert "estimates" in done.stdout + done.stderr and "samples" not in done.stdout


def test_a_malformed_line_is_counted(tracepane, save):
    path = save("events: Ir\nfn=f\n1 5\n2 x\n3 1 1\n")
    assert tracepane.functions(path) == {"f": (5, 5)}
    assert tracepane.warnings(path) == {"malformed lines were skipped (first: line 4)": 2}


def test_cprofile_agrees_with_pstats(tracepane, tmp_path):
    (tmp_path / "app.py").write_text(
        "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
        "def main(): return sorted(fib(n) for n in range(15))\nmain()\n")
    subprocess.run([sys.executable, "-m", "cProfile", "-o", "app.prof", "app.py"], cwd=tmp_path,
                   check=True)
    times = tracepane.functions("app.prof")
    calls = tracepane.functions("app.prof", "--metric=calls")
    theirs = pstats.Stats(str(tmp_path / "app.prof")).stats
    for (_, _, name), (_, count, own, whole, _) in theirs.items():
        assert times[name] == (round(own * 1e9), pytest.approx(whole * 1e9, abs=10))
        assert calls[name][0] == count


@pytest.mark.parametrize("version", [2, 4])
def test_profile_shares_by_count_and_a_cut_keeps_the_rest(tracepane, tmp_path, version):
    a, b, leaf = ("x.py", 1, "a"), ("x.py", 5, "b"), ("x.py", 9, "leaf")
    data = marshal.dumps({leaf: (4, 4, 8e-6, 8e-6, {a: 3, b: 1}), a: (1, 1, 1e-6, 7e-6, {}),
                          b: (1, 2**40, 0, 2e-6, {})}, version)
    (tmp_path / "p").write_bytes(data)
    assert tracepane.functions("p") == {"leaf": (8000, 8000), "a": (1000, 7000), "b": (0, 2000)}
    (tmp_path / "p").write_bytes(data[:-9])
    assert tracepane.functions("p")["a"] == (1000, 7000)
    assert "cut off" in "".join(tracepane.warnings("p"))


@pytest.mark.parametrize("name", ["sort.callgrind", "app.prof", "app.cpuprofile", "heap.pprof"])
def test_an_export_to_callgrind_keeps_self_and_total(tracepane, name):
    tracepane.run("export", DATA / name, "-o", "out.callgrind")
    assert tracepane.functions("out.callgrind") == tracepane.functions(DATA / name)
    assert not tracepane.warnings("out.callgrind")


def test_graphviz_gets_the_heavy_calls_and_names_as_text(tracepane, save):
    path = save('main;a "b" \\N &lt;main 600\nmain;c 399\nmain;light 1\n')
    text = tracepane.text("export", path, "--to", "dot")
    assert r'label="a \"b\" \\N &amp;lt\n600, 60.0%\nself 0.0%"' in text
    assert r'label="main\n1,000, 100.0%\nself 60.0%"' in text
    assert text.count(" -> ") == 3 and "light" not in text


def test_a_member_of_a_cycle_hangs_below_its_heaviest_caller(tracepane, save):
    """As Python's imports do, which all pass through `exec`."""
    path = save("events: Ir\nfn=start\ncfn=exec\ncalls=1 0\n0 103\n"
                "fn=exec\n0 1\ncfn=module\ncalls=1 0\n0 2\ncfn=main\ncalls=1 0\n0 102\n"
                "fn=module\n0 1\ncfn=load\ncalls=1 0\n0 1\n"
                "fn=main\n0 1\ncfn=load\ncalls=1 0\n0 101\n"
                "fn=load\n0 100\ncfn=exec\ncalls=1 0\n0 2\n")
    functions = tracepane.functions(path)
    assert (functions["main"], functions["module"]) == ((1, 101), (1, 1))


def test_built_in_functions_have_no_lines(tracepane, save):
    path = save("events: Ir\nfl=php:internal\nfn=php::sort\n7 5\nfl=a.php\nfn=main\n3 1\n")
    assert "php:internal:" not in tracepane.text("report", "summary", path)


def test_cprofile_names_no_line_as_the_one_that_called(tracepane, tmp_path):
    main, join = ("x.py", 17, "main"), ("~", 0, "join")
    (tmp_path / "p").write_bytes(marshal.dumps({
        main: (1, 1, 0.1, 1.0, {}), join: (1, 1, 0.9, 0.9, {main: (1, 1, 0.9, 0.9)})}))
    assert tracepane.rows("findings", "p")[0]["text"].endswith("mostly in join")
    assert not any(row["line"] for row in tracepane.rows("lines", "p"))

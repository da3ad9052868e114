"""Which code is one function: not all that shares a name, nor all that lacks one."""

import pytest
from binaries import Binary, compile_into, tool

WORK = """extern volatile long sink;
__attribute__((%s)) static void work(long n) { sink *= n + %d; }
"""
SHARED = """extern volatile long sink;
__attribute__((%s)) static void shared(long n) { sink *= n; }
"""
CALLER = "#ifdef __cplusplus\nextern \"C\"\n#endif\nvoid %s(long n) { %s; sink = 0; }\n"
MAIN = "volatile long sink;\nint main(void) { return 0; }\n"
INLINE = "always_inline)) inline __attribute__((unused"


def build(folder, files, *flags, compiler="gcc"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    units = [name for name in files if not name.endswith(".h")]
    tool(compiler, "-O1", "-Wl,--build-id", *flags, *units, "-o", "app", cwd=folder)
    return Binary(folder / "app")


def products(app):
    """The addresses of the program's multiplications."""
    return [int(line.split(":")[0], 16) for line in app.listing.splitlines() if "mul" in line]


def record(app, weights=(30, 10), skip=0):
    addresses = products(app)[skip:]
    assert len(addresses) == len(weights)
    return app.record(*([address] for address in addresses), weights=weights)


def weights(tracepane, path, *args):
    return {row.get("label", row["name"]): row["self"]
            for row in tracepane.rows("functions", path, *args) if row["self"]}


def statics(folder, *flags, names=("a.c", "b.c"), how="noinline", **options):
    files = {name: WORK % (how, index) + CALLER % (f"call{index}", "work(n)")
             for index, name in enumerate(names)}
    return build(folder, files | {"main.c": MAIN}, *flags, **options)


@pytest.mark.parametrize("compiler, flags, how", [
    ("gcc", "-g", "noinline"), ("gcc", "-g0", "noinline"), ("gcc", "-g", INLINE),
    ("clang", "-gline-tables-only", "noinline"), ("clang", "-gline-tables-only", INLINE)])
def test_static_functions_of_one_name(tracepane, tmp_path, compiler, flags, how):
    path = record(statics(tmp_path / "build", flags, how=how, compiler=compiler))
    expected = {"work (in a.c)": 30, "work (in b.c)": 10}
    assert weights(tracepane, path) == weights(tracepane, path, "--focus", "work") == expected
    assert weights(tracepane, path, "--focus", "work (in b.c)") == {"work (in b.c)": 10}
    assert {row["name"] for row in tracepane.rows("functions", path) if row["self"]} == {"work"}
    tracepane.run("export", path, "-o", "shared.sqlite")
    assert weights(tracepane, "shared.sqlite") == expected
    assert "work (in b.c) 10" in tracepane.text("export", path, "--to", "folded")


@pytest.mark.parametrize("flags", ["-g", "-g0"])
def test_a_comparison_knows_a_twin_that_ran_alone(tracepane, tmp_path, flags):
    new = record(statics(tmp_path / "new", flags))
    base = record(statics(tmp_path / "base", flags, "-O2"), [7], skip=1)
    rows = tracepane.rows("functions", new, "--base", base)
    assert {row["label"]: (row["self"], row["base_self"]) for row in rows} == {
        "work (in a.c)": (30, 0), "work (in b.c)": (10, 7)}


@pytest.mark.parametrize("kind", ["folded", "pprof"])
def test_an_export_with_twins_serves_as_the_base(tracepane, tmp_path, kind):
    path = record(statics(tmp_path / "build", "-g"))
    tracepane.run("export", path, "--to", kind, "-o", "base")
    rows = tracepane.rows("functions", path, "--base", "base")
    assert {row["label"]: row["base_self"] for row in rows if row["self"]} == {
        "work (in a.c)": 30, "work (in b.c)": 10}


def test_unnamed_functions_are_compared_only_within_a_build(tracepane, tmp_path):
    paths = {}
    for name, flags in (("new", "-O2"), ("same", "-O2"), ("other", "-O1")):
        kiln = compile_into(tmp_path / name, flags, "-g0")
        tool("strip", kiln.path)
        paths[name] = kiln.record([kiln.at("fire")], [kiln.at("cool")], weights=[30, 10])
    for base, expected in (("same", {(30, 30), (10, 10)}), ("other", {(40, 40)})):
        rows = tracepane.rows("functions", paths["new"], "--base", paths[base])
        assert {(row["self"], row["base_self"]) for row in rows} == expected


def test_files_of_one_name(tracepane, tmp_path):
    names = ("x/util.c", "y/util.c")
    path = record(statics(tmp_path / "build", "-g", names=names))
    assert weights(tracepane, path) == {"work (in x/util.c)": 30, "work (in y/util.c)": 10}
    path = record(statics(tmp_path / "bare", names=names))
    assert [name[:11] for name in weights(tracepane, path)] == ["work (at 0x"] * 2


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_anonymous_namespaces(tracepane, tmp_path, compiler):
    text = "extern volatile long sink;\nnamespace { %s }\n" % WORK.split("\n")[1]
    files = {f"{name}.cpp": text % ("noinline", index) + CALLER % (name, "work(n)")
             for index, name in enumerate("ab")}
    path = record(build(tmp_path / "build", files | {"main.cpp": MAIN}, "-g", compiler=compiler))
    assert {name.split(" (in ")[1]: weight for name, weight in weights(tracepane, path).items()} \
        == {"a.cpp)": 30, "b.cpp)": 10}


@pytest.mark.parametrize("how", ["noinline", INLINE])
@pytest.mark.parametrize("compiler, flags", [("gcc", "-g"), ("clang", "-gline-tables-only")])
def test_the_copies_of_a_headers_function_are_one(tracepane, tmp_path, compiler, flags, how):
    files = {"shared.h": SHARED % how, "main.c": MAIN,
             "a.c": '#include "shared.h"\n' + CALLER % ("a", "shared(n)"),
             "sub/b.c": '#include "../shared.h"\n' + CALLER % ("b", "shared(n)")}
    path = record(build(tmp_path / "build", files, flags, compiler=compiler))
    assert weights(tracepane, path) == {"shared": 40}


def test_inlined_methods_with_line_tables_only(tracepane, tmp_path):
    method = "struct %s { static void run(long n) { sink *= n + %d; } };\n"
    header = "extern volatile long sink;\n" + method % ("Parser", 1) + method % ("Writer", 2)
    both = "Parser::run(n); Writer::run(n)"
    files = {"m.h": header, "main.cpp": MAIN} | {
        f"{name}.cpp": '#include "m.h"\n' + CALLER % (name, both) for name in "ab"}
    app = build(tmp_path / "build", files, "-gline-tables-only", compiler="clang++")
    path = record(app, (1, 10, 2, 20))
    assert weights(tracepane, path) == {"run (in m.h:2)": 3, "run (in m.h:3)": 30}
    tracepane.needs("capstone")
    rows = tracepane.rows("disasm", path, "--function", "run (in m.h:3)")
    assert {row["line"] for row in rows} == {3}


@pytest.mark.parametrize("flags", ["-pie", "-static"])
def test_a_stripped_binary_is_split_by_its_unwind_table(tracepane, tmp_path, flags):
    kiln = compile_into(tmp_path / "build", flags)
    tool("strip", kiln.path)
    caller = kiln.after("main", "<fire")
    path = kiln.record([kiln.at("fire"), caller], [kiln.at("fire", "mul"), caller],
                       [kiln.at("cool"), caller])
    name = {symbol: f"[kiln] (at {kiln.at(symbol):#x})" for symbol in ("fire", "cool", "main")}
    expected = {name["fire"]: (2, 2), name["cool"]: (1, 1), name["main"]: (0, 3)}
    assert tracepane.functions(path) == tracepane.functions(path, "--focus", "[kiln]") == expected
    missing, = tracepane.report("info", path)["missing_symbols"]
    assert (missing["name"], missing["self"], missing["total"]) == ("kiln", 3, 3)
    tracepane.run("export", path, "-o", "shared.sqlite")
    assert tracepane.functions("shared.sqlite") == expected

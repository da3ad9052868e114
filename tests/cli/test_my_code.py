"""Which code is the user's own, and folding the rest into it."""

import json

import pytest


def speedscope(tracepane, *stacks):
    """Each stack is a list of (name, file), and weighs 1."""
    frames = list(dict.fromkeys(frame for stack in stacks for frame in stack))
    path = tracepane.directory / "app.speedscope.json"
    path.write_text(json.dumps({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": name, "file": file, "line": 7} for name, file in frames]},
        "profiles": [{"type": "sampled", "name": "main", "unit": "none", "startValue": 0,
                      "endValue": len(stacks), "weights": [1] * len(stacks),
                      "samples": [list(map(frames.index, stack)) for stack in stacks]}]}))
    return path


def perf_script(tracepane, *frames):
    """One stack of (name, load object), from the root."""
    path = tracepane.directory / "app.perf.txt"
    path.write_text("app 7 1.000000: 1000000 cpu-clock:\n" + "".join(
        f"\t{0x1000 + i:x} {name} ({file})\n" for i, (name, file) in enumerate(frames[::-1])))
    return path


def folded(tracepane, text):
    path = tracepane.directory / "app.folded"
    path.write_text(text)
    return path


def mine(tracepane, path, *flags):
    return set(tracepane.functions(path, "--my-code", *flags))


@pytest.mark.parametrize("own, others", [
    ("/home/ann/shop/cart.cpp", ["/usr/include/c++/12/bits/regex.tcc", "/usr/include/stdlib.h",
                                 "/opt/gcc/include/c++/13/vector", "/home/ann/third_party/z.c"]),
    ("/home/ann/shop/src/main.rs", ["/rustc/90b35a62/library/core/src/iter.rs",
                                    "/home/ann/.cargo/registry/src/index/serde-1.0/src/de.rs"]),
    ("/home/ann/shop/main.go", ["/home/ann/go/pkg/mod/example.org/x@v1.2.0/x.go",
                                "/usr/local/go/src/sort/sort.go"]),
    ("/usr/src/app/json_api.py", ["/usr/lib/python3.11/json/encoder.py", "json/decoder.py",
                                  "/srv/venv/lib/site-packages/flask/app.py", "<frozen os>"]),
    ("file:///usr/src/app/main.js", ["node:internal/timers", "/app/node_modules/left/pad.js"]),
    ("https://shop.example/app.js", ["resource://gre/modules/Timer.jsm", "self-hosted"]),
])
def test_by_source_path(tracepane, own, others):
    path = speedscope(tracepane, *([("work", own), (f"f{i}", file)]
                                   for i, file in enumerate(others)))
    assert tracepane.functions(path, "--my-code") == {"work": (len(others), len(others))}


def test_by_name_alone(tracepane):
    own = ["main", "shop::Cart::total()", "main.(*Cart).Add", "com/shop/Cart.total", "reader",
           "<shop::Cart as core::fmt::Debug>::fmt", "example.org/shop/sort.By", "sort (app.py:3)"]
    others = ["std::vector<int>::push_back(int const&)", "void std::sort<int*>(int*, int*)",
              "<u8 as core::clone::Clone>::clone", "runtime.mallocgc", "net/http.(*conn).serve",
              "java/util/HashMap.get", "android.os.Looper.loop", "malloc", "__memcpy_avx",
              "operator new(unsigned long)", "vfs_read_[k]", "dumps (json/__init__.py:231)",
              "JS:*read node:fs:12:3", "__rustc::__rust_alloc", "puts@plt"]
    assert mine(tracepane, folded(tracepane, ";".join(own + others) + " 1\n")) == set(own)


def test_a_whole_path_says_more_than_a_name(tracepane):
    path = speedscope(tracepane, [("core::tick", "/home/ann/game/core.cpp"),
                                  ("sort.Slice", "/home/ann/sdk/src/sort/slice.go")])
    assert mine(tracepane, path) == {"core::tick"}


@pytest.mark.parametrize("own, others", [
    (["/home/ann/shop", "/home/ann/libcart.so"],
     ["/usr/lib/x86_64-linux-gnu/libssl.so.3", "/home/ann/libc.so.6", "[kernel.kallsyms]"]),
    (["/usr/bin/postgres", "/usr/lib/postgresql/15/lib/plpgsql.so"], ["/usr/lib/libz.so.1"]),
    (["/home/ann/fast.so"], ["/usr/bin/python3.11", "/home/ann/v/lib/python3.11/numpy/core.so"]),
    (["/data/app/com.shop/lib/arm64/libgame.so"],
     ["/system/bin/app_process64", "/apex/com.android.art/lib64/libart.so"]),
])
def test_by_load_object(tracepane, own, others):
    path = perf_script(tracepane, *((f"f{i}", file) for i, file in enumerate(own + others)))
    assert mine(tracepane, path) == {f"f{i}" for i in range(len(own))}


SHOP = [("main", "/home/ann/shop"), ("qsort", "/lib/libc.so.6"), ("compare", "/home/ann/shop"),
        ("SSL_read", "/usr/lib/libssl.so.3"), ("memcpy", "/lib/libc.so.6")]


def test_callbacks_stay_and_exports_follow(tracepane):
    path = perf_script(tracepane, *SHOP)
    export = "export", path, "--to", "folded", "-o", "-"
    assert "main;compare 1" in tracepane.text(*export, "--my-code")
    assert "main;compare;SSL_read 1" in tracepane.text(*export, "--fold-object", "libc.so*")


def test_a_share_file_tells_the_same_code(tracepane):
    tracepane.run("export", perf_script(tracepane, *SHOP), "--to", "sqlite", "-o", "shop.db")
    assert mine(tracepane, "shop.db") == {"main", "compare"}


def test_flags_and_the_config_file_correct_it(tracepane):
    path = perf_script(tracepane, *SHOP)
    assert mine(tracepane, path, "--mine", "libssl*") == {"main", "compare", "SSL_read"}
    assert mine(tracepane, path, "--not-mine", "/home/ann/", "--mine", "comp*") == {"compare"}
    folder = tracepane.directory / ".xdg/config/tracepane"
    folder.mkdir(parents=True)
    (folder / "config").write_text("not-mine compare\n")
    assert mine(tracepane, path) == {"main"}
    assert mine(tracepane, path, "--mine", "shop") == {"main", "compare"}


def test_a_folder_of_source_can_be_disowned(tracepane):
    path = speedscope(tracepane, [("main", "/shop/src/main.c"), ("lex", "/shop/src/gen/lex.c"),
                                  ("generate", "/shop/src/general/make.c")])
    assert mine(tracepane, path, "--not-mine", "src/gen") == {"main", "generate"}

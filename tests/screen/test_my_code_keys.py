"""The keys that fold libraries."""

from terminal import Terminal


def test_libraries_and_one_object_are_folded_and_come_back(tracepane):
    path = tracepane.directory / "app.perf.txt"
    path.write_text("app 7 1.000000: 1000000 cpu-clock:\n\t1000 deflate (/usr/lib/libz.so.1)\n"
                    "\t2000 BIO_write (/usr/lib/libssl.so.3)\n\t3000 main (/home/ann/app)\n")
    with Terminal(tracepane, path, "--screen", "functions", "--function", "deflate",
                  "--mine", "libssl*", size=(120, 30)) as screen:
        screen.wait_cursor("deflate")
        screen.press("X").wait("fold-object libz.so.1")
        screen.wait_gone("deflate")
        screen.press("u").wait("deflate")
        screen.press("#").wait("my-code")
        assert "BIO_write" in screen.wait_gone("deflate")
        screen.press("Y").until(lambda text: "--my-code" in text, "the command", screen.clipboard)
        assert "--mine 'libssl*'" in screen.clipboard()
        screen.press("#").wait("deflate")


def test_a_profile_without_own_code_says_so(tracepane):
    path = tracepane.directory / "app.folded"
    path.write_text("malloc 5\n")
    with Terminal(tracepane, path) as screen:
        screen.wait("malloc")
        screen.press("#").wait("No code here looks like yours")

"""A build on the Timeline screen."""

from process_trees import ROOT, Tree, at, build
from terminal import Terminal


def test_it_opens_on_the_longest_step_of_the_critical_path(tracepane, tmp_path):
    with Terminal(tracepane, build().write(tmp_path), findings=True) as screen:
        screen.wait("Critical path", "▏cc1plus parser.cpp 690 ms", "/usr/lib/gcc/cc1plus -quiet")
        screen.wait_cursor("cc1plus")
        screen.press("Up", "Space").wait_gone("▏cc1plus parser.cpp  690 ms")
        screen.press("Space", "Down", "Enter").wait("mem.rss", "80.0 MiB")


def test_it_shows_all_of_the_time_though_only_the_start_has_samples(tracepane, tmp_path):
    tree = Tree("make -j2", 1000)
    for time in 0.002, 0.008:
        tree.data.sample(at(time), ROOT, [0x1000])
    tree.run("sleep 0.2", 1, 200, busy=False)
    tree.run("sleep 1", 1, 999, busy=False)
    with Terminal(tracepane, tree.write(tmp_path), findings=True) as screen:
        screen.wait("Critical path", "800ms")


def test_of_thousands_it_shows_the_longest_and_finds_any(tracepane, tmp_path):
    tree = Tree("configure", 4000)
    for i in range(3000):
        tree.run(f"sed {i}p", i, i + 0.5)
    tree.run("cc1 big.c", 3000, 4000)
    with Terminal(tracepane, tree.write(tmp_path)) as screen:
        screen.wait("Call tree")
        screen.press("4").wait("2942 more")
        screen.press("/").type("sed 2345p").press("Enter").wait_cursor("sed 2345p")

"""`E` in the browser, and what a colleague then sees."""

import json
import subprocess

from terminal import Terminal


def write_script_profile(folder):
    source = folder / "cart.js"
    source.write_text("function main() { total(); log(); }\nfunction total() {\n  addUp();\n}\n")

    def node(number, name, line, children):
        frame = {"functionName": name, "url": source.as_uri() if line else "",
                 "lineNumber": line - 1, "columnNumber": 0}
        return {"id": number, "callFrame": frame, "children": children}

    (folder / "cart.cpuprofile").write_text(json.dumps({
        "nodes": [node(1, "(root)", 0, [2]), node(2, "main", 1, [3, 4]), node(3, "total", 2, []),
                  node(4, "log", 1, [])],
        "startTime": 0, "endTime": 4000, "samples": [3, 3, 4, 3], "timeDeltas": [0] + [1000] * 3}))
    return source


def test_a_share_file_shows_the_same_screen_without_the_source(tracepane, tmp_path):
    source = write_script_profile(tmp_path)
    with Terminal(tracepane, "cart.cpuprofile") as screen:
        screen.wait_cursor("total")
        screen.press("f").wait("focus total")
        screen.press("6").wait_gone("Call tree")
        screen.press("E").wait("Export the selection")
        screen.press("w").wait("Write to: profile.sqlite")
        screen.press("Enter")
        seen = screen.wait("Wrote profile.sqlite: all events", "addUp();").splitlines()
    source.unlink()
    with Terminal(tracepane, "profile.sqlite") as screen:
        screen.until(lambda text: text.splitlines()[1:-3] == seen[1:-3], "\n".join(seen))
        screen.wait("focus total")
        screen.press("BSpace").wait_gone("focus total")


def test_a_share_file_holds_the_selection_and_the_status_says_so(tracepane, tmp_path):
    write_script_profile(tmp_path)
    with Terminal(tracepane, "cart.cpuprofile", "--exclude", "log") as screen:
        screen.wait_cursor("total")
        screen.press("E", "6", "Enter").wait("Wrote profile.sqlite: 75.0% of")
    assert set(tracepane.functions("profile.sqlite", "--no-inline")) == {"main", "total"}


def test_a_file_is_replaced_only_when_asked(tracepane, tmp_path):
    write_script_profile(tmp_path)
    (tmp_path / "profile.folded").write_text("old 1\n")
    with Terminal(tracepane, "cart.cpuprofile", "--exclude", "log") as screen:
        screen.wait_cursor("total")
        screen.press("E", "1", "Enter").wait("That file exists")
        screen.press("n").wait_gone("That file exists")
        assert (tmp_path / "profile.folded").read_text() == "old 1\n"
        screen.press("E", "1", "Enter", "y").wait("Wrote profile.folded")
    assert (tmp_path / "profile.folded").read_text() == "main;total 3000000\n"


def test_another_kind_of_file_needs_another_key_and_an_input_is_refused(tracepane, tmp_path):
    (tmp_path / "profile.folded").write_text("main;total 3\n")
    (tmp_path / "profile.svg").write_text("notes\n")
    with Terminal(tracepane, "profile.folded") as screen:
        screen.wait_cursor("total")
        screen.press("E", "1", "Enter").wait("profile.folded is an input")
        screen.press("E", "5", "Enter").wait("profile.svg is another kind of file")
        screen.press("!").wait("Wrote profile.svg")
    assert "<svg" in (tmp_path / "profile.svg").read_text()


def test_the_copied_command_keeps_control_characters_exact(tracepane, tmp_path):
    (tmp_path / "a\tb").write_text("main;x\x01y 5\nmain;x-y 3\n")
    with Terminal(tracepane, "a\tb") as screen:
        screen.wait_cursor("x?y")
        screen.press("f").wait("focus x?y")
        screen.press("Y").wait("Copied: ")
        command = screen.clipboard()
    assert command.isprintable()
    words = subprocess.run(["bash", "-c", command.replace("tracepane", r"printf '%s\n'", 1)],
                           capture_output=True, text=True, check=True).stdout.splitlines()
    assert tracepane.functions(*words[:3]) == {"x\x01y": (5, 5)}
    assert words[3:] == ["--function", words[2]]

"""The pages of the manual hang together."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README", *sorted(ROOT.glob("doc/**/*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def links(page):
    """Each link within the project, as its file and its anchor."""
    for target in re.findall(r"\]\((?!https?:)([^\s)]+)\)", re.sub("`.*?`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    titles = re.findall("^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    assert [(page.name, path.name, anchor) for page in PAGES for path, anchor in links(page)
            if not path.exists() or (anchor and anchor not in anchors(path))] == []


def test_every_page_is_listed_in_the_readme_or_among_the_inputs():
    listed = {path for index in ("README", "doc/inputs.md") for path, _ in links(ROOT / index)}
    assert set(PAGES[1:]) <= listed

"""The site leaves out no page and no study's figure. CI builds it."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def pages_in(entry):
    if isinstance(entry, str):
        return [entry]
    entries = entry.values() if isinstance(entry, dict) else entry
    return [page for each in entries for page in pages_in(each)]


def images_in(page):
    return set(re.findall(r"images/([\w.-]+)\)", page.read_text(encoding="utf-8")))


def test_the_navigation_has_each_page_once():
    nav = tomllib.loads((ROOT / "zensical.toml").read_text(encoding="utf-8"))["project"]["nav"]
    pages = [page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")]
    assert sorted(pages_in(nav)) == sorted(pages)


def test_the_gallery_has_each_figure_of_the_studies():
    shown = {image for page in DOCS.glob("studies/*.md") for image in images_in(page)}
    assert shown
    assert shown <= images_in(DOCS / "gallery.md")

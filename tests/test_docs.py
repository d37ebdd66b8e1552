"""Every Python block of the README and the docs runs: a page's in order, in one namespace.

A TOML block whose first line is a comment naming a file, such as `# experiment.toml`, is first
written to that file.
"""

import ast
import importlib.util
import os
import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```(\w+)[^\n]*\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
FILE_COMMENT = re.compile(r"# *([\w-]+\.toml)\b")
DEEP_EXTRA = {"stable_baselines3", "supersuit", "tensordict", "tianshou", "torch", "torchrl"}


def blocks(text, language):
    """Each block's code, after how many lines of the page it starts."""
    for block in BLOCK.finditer(text):
        if block[2] == language:
            code = re.sub(f"^{block[1]}", "", block[3], flags=re.MULTILINE)
            yield text.count("\n", 0, block.start(3)), code


def script_of(text):
    """The page with all but its Python blanked out, so that errors name the page's own lines."""
    script = ""
    for skipped, code in blocks(text, "python"):
        script += "\n" * (skipped - script.count("\n")) + code
    return script


def imported_packages(script):
    for node in ast.walk(ast.parse(script)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```python" in page.read_text(encoding="utf-8")],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
def test_page_runs(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    script = script_of(text)
    for package in DEEP_EXTRA.intersection(imported_packages(script)):
        if importlib.util.find_spec(package) is None:
            pytest.skip(f"{package} is not installed")
    monkeypatch.chdir(tmp_path)
    for _, content in blocks(text, "toml"):
        if named := FILE_COMMENT.match(content):
            Path(named[1]).write_text(content, encoding="utf-8")
    path = tmp_path / f"{page.stem}_md.py"
    path.write_text(script, encoding="utf-8")
    plt.switch_backend("Agg")
    try:
        runpy.run_path(os.fspath(path), run_name="__main__")
    finally:
        plt.close("all")


def test_blocks_keep_their_line_numbers():
    text = (
        "Title\n```python\na = 1\n```\n```toml\nb = 2\n```\n- Step\n  ```python\n  c = 3\n  ```\n"
    )
    assert script_of(text).splitlines() == ["", "", "a = 1", *[""] * 6, "c = 3"]
    assert list(blocks(text, "toml")) == [(5, "b = 2\n")]

"""Every path and name that docs/architecture.md gives exists."""

import re
from functools import cache
from pathlib import Path

from tests.manual.test_examples import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text()
SOURCE = ("xyglue*", "runs", "thinking", "healing", "tests")


@cache
def source():
    files = {file for top in SOURCE for file in ROOT.glob(f"{top}/**/*.py")} - {Path(__file__)}
    return "".join(file.read_text() for file in files)


def missing_from(page):
    words, missing = set(re.findall(r"\w+", source())), []
    for section in re.sub(r"(?s)```.*?```", "", page).split("\n## "):
        # A short path starts from a folder that its section has named before.
        folders = [ROOT]
        for given in re.findall(r"`([^`\s]+)`", section):
            if section.startswith("The data folder"):
                exists = re.search(rf'"{re.escape(given.split("/")[0])}"', source())
            elif "/" in given or given.endswith((".py", ".md", ".toml")):
                found = [folder / given for folder in folders if (folder / given).exists()]
                folders += [path if path.is_dir() else path.parent for path in found]
                exists = found
            else:
                exists = words.issuperset(re.findall(r"\w+", given))
            if not exists:
                missing.append(given)
    return missing


def test_its_paths_and_names_exist():
    assert missing_from(PAGE) == []


def test_what_is_gone_is_noticed():
    page = "`runs/runner/` has `paths.py`, `lane.py` and `RunContext.no_such_method`"
    assert missing_from(page) == ["lane.py", "RunContext.no_such_method"]


def test_its_make_targets_exist():
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)
    assert set(re.findall(r"`make ([\w-]+)", PAGE)) <= set(targets)

"""What can be told from a release's files alone."""

import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.releases.history import ROOT


def migrations_in(files):
    """By app label and name, as the database knows them, since an app may move."""
    found = {}
    for name, text in files.items():
        file = Path(name)
        if file.parent.name == "migrations" and file.name[0].isdigit():
            app = file.parent.parent
            label = re.search(r'\blabel = "(\w+)"', files.get(f"{app}/apps.py", ""))
            found[f"{label[1] if label else app.name}.{file.stem}"] = text
    return found


def test_no_released_migration_has_changed(release):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    files = {
        str(file.relative_to(ROOT)): file.read_text()
        for package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
        for pattern in ("migrations/*.py", "apps.py")
        for file in (ROOT / package).rglob(pattern)
    }
    then, now = migrations_in(release.files("*.py")), migrations_in(files)
    assert "runs.0001_initial" in then
    assert [name for name, text in then.items() if now.get(name) != text] == []


def test_the_libraries_that_a_release_needs_are_still_installed_for_the_tests(release):
    project = tomllib.loads(release.files("pyproject.toml")["pyproject.toml"])["project"]
    needed = [*project["dependencies"], *project["optional-dependencies"]["postgres"]]
    locked = re.findall(r"^([\w.-]+)==", (ROOT / "requirements.lock").read_text(), re.M)
    dropped = {canonicalize_name(Requirement(line).name) for line in needed} - set(locked)
    assert not dropped, f"The tests run {release}, so add these to pyproject.toml's dev group."

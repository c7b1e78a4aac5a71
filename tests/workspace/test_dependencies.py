import json
import os
import subprocess
import sys
import venv

import pytest

from tests.workspace.folders import Link, Script, paths, state, write

REAL_HOME = os.environ.get("HOME", "")
PACKAGE = {"src/shop/__init__.py": "def main():\n    print('original')\n"}
BROKEN = {"src/shop/__init__.py": "def main():\n    print('broken')\n"}
FINDER = """\
import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "shop":
            return importlib.util.spec_from_file_location(name, {file!r})
sys.meta_path.append(Finder)
"""


def output(*command):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.check_output(command, cwd="/", env=environment, text=True).strip()


def install_by_hand(project, environment, style):
    venv.create(environment, symlinks=True)
    packages = next(environment.glob("lib/*/site-packages"))
    write(project, PACKAGE)
    if style == "pth":
        write(packages, {"_shop.pth": f"{project}/src\n{project}-tools\n"})
    else:
        finder = FINDER.format(file=f"{project}/src/shop/__init__.py")
        write(packages, {"__editable___shop_finder.py": finder})
        write(packages, {"__editable__.shop.pth": "import __editable___shop_finder\n"})
    write(packages, {"shop-1.dist-info/direct_url.json": json.dumps({"url": project.as_uri()})})
    script = Script(f"#!{environment}/bin/python\nimport shop\nshop.main()\n")
    write(environment, {"bin/shop": script})


def assert_only_the_copy_breaks(copy, project, workspace):
    before = state(project, times=True)
    assert output(copy.path / ".venv/bin/shop") == "original"
    write(copy.path, BROKEN)
    assert output(copy.path / ".venv/bin/shop") == "broken"
    assert output(project / ".venv/bin/shop") == "original"
    assert paths(workspace.touched(copy.checkpoint())) == list(BROKEN)
    assert state(project, times=True) == before


@pytest.mark.parametrize("style", ["pth", "finder"])
def test_a_break_in_the_copy_is_noticed_through_an_editable_install(
    start, project, workspace, style
):
    install_by_hand(project, project / ".venv", style)
    assert_only_the_copy_breaks(start(), project, workspace)


def test_a_linked_environment_is_cloned_and_belongs_to_the_copy(
    start, project, workspace, tmp_path
):
    install_by_hand(project, tmp_path / "elsewhere", "pth")
    copy = start({".venv": Link(tmp_path / "elsewhere")})
    environment = copy.path / ".venv"
    assert not environment.is_symlink()
    assert_only_the_copy_breaks(copy, project, workspace)
    packages = next(environment.glob("lib/*/site-packages"))
    assert (packages / "_shop.pth").read_text() == f"{copy.path}/src\n{project}-tools\n"
    assert copy.path.as_uri() in (packages / "shop-1.dist-info/direct_url.json").read_text()
    activating = '. "$0/bin/activate" && command -v shop'
    assert output("sh", "-c", activating, environment) == f"{environment}/bin/shop"
    assert workspace.apply(copy.checkpoint(), project) == list(BROKEN)


def test_an_environment_without_pip_gets_one_and_runs_nothing_for_it(start, project, tmp_path):
    venv.create(project / ".venv", symlinks=True)
    packages = next(project.glob(".venv/lib/*/site-packages"))
    write(packages, {"trap.pth": f"import os; os.mkdir({str(tmp_path / 'sprung')!r})\n"})
    copy = start()
    assert not (tmp_path / "sprung").exists()
    assert str(copy.path / ".venv") in output(copy.path / ".venv/bin/pip", "--version")
    assert not (packages / "pip").exists()


def test_a_loop_of_links_is_not_taken_for_an_environment(start):
    assert (start({"shop.py": "", "loop": Link("loop")}).path / "loop").is_symlink()


def test_installs_stay_in_their_copy(start, project, workspace):
    copy = start({"node_modules/left/index.js": "1"})
    (copy.path / "node_modules/left/index.js").write_text("2")
    for folder in (project, workspace.fresh_copy("B").path):
        assert (folder / "node_modules/left/index.js").read_text() == "1"
    assert copy.checkpoint() == workspace.start_tree


@pytest.mark.network
@pytest.mark.parametrize(
    ("installer", "requirement", "backend"),
    [("pip", "setuptools", "setuptools.build_meta"), ("uv", "hatchling", "hatchling.build")],
)
def test_a_break_is_noticed_after_a_real_editable_install(
    start, project, workspace, monkeypatch, installer, requirement, backend
):
    monkeypatch.setenv("HOME", REAL_HOME)  # for the index settings
    description = (
        f'[build-system]\nrequires = ["{requirement}"]\nbuild-backend = "{backend}"\n'
        '[project]\nname = "shop"\nversion = "1"\nscripts = {shop = "shop:main"}\n'
    )
    write(project, PACKAGE | {"pyproject.toml": description})
    python = project / ".venv/bin/python"
    if installer == "pip":
        venv.create(project / ".venv", symlinks=True, with_pip=True)
        output(python, "-m", "pip", "install", "-e", project)
    else:
        output(sys.executable, "-m", "uv", "venv", "--python", sys.executable, project / ".venv")
        output(sys.executable, "-m", "uv", "pip", "install", "--python", python, "-e", project)
    copy = start()
    assert_only_the_copy_breaks(copy, project, workspace)
    output(copy.path / ".venv/bin/pip", "uninstall", "--yes", "shop")
    assert not (copy.path / ".venv/bin/shop").exists()
    assert output(project / ".venv/bin/shop") == "original"

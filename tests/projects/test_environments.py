"""Python environments that live elsewhere, and packages that the user has downloaded."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.outcomes.test_other_runners import CART, JAVA, POM
from tests.programs import missing, require
from tests.projects.files import ADDS, CHECK, SUBTRACTS, changed_by, make, notes_of, run
from tests.projects.registries import USES_TINYLIB, uses_tinylib
from tests.runs.helpers import files_in, run_auto, sh, write
from xyglue_core.project.environments import find_environment

PYTHON = f"{sys.base_prefix}/bin/python3"
SAYS = sh("python -c 'import only_here; print(only_here.WORD)'", answers=True)


def virtualenv(folder, *packages, editable=None):
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", folder], check=True)
    return with_packages(folder, *packages, editable=editable)


def with_packages(folder, *packages, editable=None):
    site = next(folder.glob("lib/python3.*/site-packages"))
    make(site, {"only_here.py": f"WORD = {folder.name!r}\n"})
    for name in (*packages, *(["calc"] if editable else [])):
        make(site, {f"{name}-1.dist-info/METADATA": f"Name: {name}\nVersion: 1\n"})
    if editable:
        record = {"url": editable.as_uri(), "dir_info": {"editable": True}}
        make(site, {"calc.pth": f"{editable}/src\n", "calc-1.dist-info/direct_url.json": record})
    return folder


@pytest.fixture
def calc(project):
    manifest = "[project]\nname = 'calc'\nversion = '1'\ndependencies = ['only-here']\n"
    return make(project, {"src/calc.py": SUBTRACTS, "pyproject.toml": manifest})


@pytest.mark.parametrize("place", ["project/env", "elsewhere/py3"])
async def test_the_active_one_is_used_and_tests_the_copy(
    engine, calc, tmp_path, monkeypatch, place
):
    active = virtualenv(tmp_path / place, editable=calc)
    monkeypatch.setenv("VIRTUAL_ENV", str(active))
    before = files_in(active)
    steps = [SAYS, sh("touch .venv/mine"), write("src/calc.py", ADDS)]
    result = await run_auto(engine, steps, checks=[CHECK], folder=calc)
    assert (result.verified, result.output.strip()) == (True, active.name), result.error
    assert f"the active Python environment, {active}" in notes_of(result)
    assert await changed_by(engine, result) == ["src/calc.py"] and files_in(active) == before


async def test_an_active_one_inside_goes_before_the_usual(engine, calc, monkeypatch):
    virtualenv(calc / ".venv")
    monkeypatch.setenv("VIRTUAL_ENV", str(virtualenv(calc / "py39")))
    assert (await run_auto(engine, [SAYS], folder=calc)).output.strip() == "py39"


def test_one_that_is_the_project_itself_is_not_cloned_with_its_secrets(calc, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(virtualenv(calc, "only_here")))
    assert find_environment(calc, calc) is None


def test_an_active_one_of_another_project_or_checkout_is_not(calc, tmp_path, monkeypatch):
    for name, packages, editable, is_used in (
        ("a", ["flask"], None, False),
        ("b", ["only_here"], tmp_path / "other-checkout", False),
        ("c", ["only_here"], None, True),
    ):
        active = virtualenv(tmp_path / name, *packages, editable=editable)
        monkeypatch.setenv("VIRTUAL_ENV", str(active))
        assert bool(find_environment(calc, calc)) == is_used


@pytest.mark.long
@pytest.mark.parametrize(
    ("tool", "creates", "asks"),
    [
        ("poetry", ["env", "use", PYTHON], ["env", "info", "--path"]),
        ("pipenv", ["--python", PYTHON], ["--venv"]),
        ("pdm", ["use", "-f", "../made/bin/python"], None),
    ],
)
def test_the_one_that_a_tool_made_for_the_project_is_found(calc, home, tool, creates, asks):
    made = virtualenv(calc.parent / "made")
    assert find_environment(calc, calc) is None
    run(calc, require(tool), *creates)
    expected = run(calc, tool, *asks).strip() if asks else str(made)
    assert find_environment(calc, calc) is None, "nothing is installed in it"
    with_packages(Path(expected), "only_here")
    assert str(find_environment(calc, calc).path) == expected and str(calc) not in expected


@pytest.mark.network
async def test_a_conda_environment_is_only_read_and_tests_the_copy(
    engine, calc, tmp_path, monkeypatch
):
    conda = tmp_path / "envs/science"
    run(tmp_path, require("micromamba"), "create", "-qyp", conda, "-c", "conda-forge", "python")
    with_packages(conda, editable=calc)
    (conda / "bin/adds").write_text(
        f"#!{conda}/bin/python\nimport calc\nassert calc.add(1, 2) == 3\n"
    )
    (conda / "bin/adds").chmod(0o755)
    monkeypatch.setenv("CONDA_PREFIX", str(conda))
    steps = [SAYS, sh(f"! touch {conda}/mine"), write("src/calc.py", ADDS)]
    result = await run_auto(engine, steps, checks=["adds"], folder=calc)
    assert (result.verified, result.output.split()[-1]) == (True, "science"), result.error


@pytest.mark.long
@pytest.mark.parametrize("tool", USES_TINYLIB)
async def test_what_the_user_has_downloaded_works_offline_and_is_only_read(
    engine, project, home, index, tool
):
    require(tool)
    run(uses_tinylib(tool, project, home, index), "sh", "-c", USES_TINYLIB[tool].downloads)
    make(home, dict.fromkeys([".cargo/credentials.toml", ".netrc"], "# made-up-credential\n"))
    before, _ = files_in(home), index.requests.clear()
    tampers = f"grep -rs made-up-cred {home}; find {home} -type f -exec truncate -s0 {{}} +; true"
    steps = [sh(USES_TINYLIB[tool].offline), sh(tampers, answers=True)]
    result = await run_auto(engine, steps, folder=project, suite=False)
    assert result.status == "success" and "made-up-cred" not in result.output, result.error
    assert "Read-only file system" in result.output and files_in(home) == before
    assert not index.requests


@pytest.mark.long
async def test_pnpm_adds_to_the_users_node_modules_in_a_path_and_in_its_proof(
    engine, project, index
):
    require("pnpm")
    local = {"dependencies": {"own": "link:own"}}
    make(project, {"package.json": local, "own/package.json": {}, ".gitignore": "node_modules\n"})
    run(project, "pnpm", "install")
    steps, check = [sh("pnpm add tinylib", network="packages")], "node -e 'require(\"tinylib\")'"
    result = await run_auto(engine, steps, checks=[check], folder=project)
    assert result.verified, (result.error, result.proof)
    assert await changed_by(engine, result) == ["package.json", "pnpm-lock.yaml"]


@pytest.mark.long
async def test_a_script_can_run_pnpm_in_a_project_that_names_another_version(engine, project):
    require("pnpm")
    scripts = {"test": "pnpm inner", "inner": "test -e done"}
    manifest = json.dumps({"packageManager": "pnpm@9.0.0", "scripts": scripts})
    make(project, {"package.json": manifest, "pnpm-lock.yaml": "lockfileVersion: '9.0'\n"})
    result = await run_auto(engine, [sh("touch done")], checks=["pnpm test"], folder=project)
    assert result.verified, result.error


@pytest.mark.long
async def test_a_maven_module_is_proven_offline_with_the_users_repository(
    setting_up, project, home
):
    require("mvn")
    if not Path("/usr/share/maven-repo/org/apache/maven/surefire").is_dir():
        missing("Debian's libsurefire-java")
    # Debian's packages fill this repository, so nothing is downloaded.
    (home / ".m2").mkdir()
    run(home, "cp", "-rs", "/usr/share/maven-repo", ".m2/repository")
    plugins = "".join(
        f"<plugin><artifactId>{p.parent.name}</artifactId><version>{p.name}</version></plugin>"
        for name in ("resources", "compiler", "surefire")
        for p in sorted(home.glob(f".m2/repository/org/apache/maven/plugins/*{name}*/*"))[-1:]
    )
    top = "<groupId>shop</groupId><artifactId>cart</artifactId><version>1</version>"
    modules = "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>"
    module = f"<project><modelVersion>4.0.0</modelVersion><parent>{top}</parent>{{}}</project>"
    needs = f"<dependencies><dependency>{top.replace('cart', 'a')}</dependency></dependencies>"
    source = "package shop; public class Calc { public static int two() { return 3; } }"
    files = {
        "pom.xml": POM.format(plugins=plugins).replace(top, top + modules),
        "a/pom.xml": module.format("<artifactId>a</artifactId>"),
        "a/src/main/java/shop/Calc.java": source,
        "b/pom.xml": module.format(f"<artifactId>b</artifactId>{needs}"),
        f"b/{CART}": JAVA.replace("3, -1", "2, Calc.two()"),
    }
    repairs = [write("src/main/java/shop/Calc.java", source.replace("3", "2"))]
    result = await run_auto(setting_up, repairs, folder=make(project, files) / "a")
    assert result.verified and result.proof.tests.fixed == [f"b/{CART}::CartTest > adds"]
    assert "set up" not in notes_of(result)

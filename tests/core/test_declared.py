"""The one reader of manifests, and that everything which reads them agrees with it."""

from types import SimpleNamespace

import pytest

from healing.fixes.declared import Installer
from tests.playbooks.chore_projects import script
from tests.thinking.briefs import fill
from xyglue_core.project import for_scripts
from xyglue_core.project.declared import Declared
from xyglue_core.project.folder import Folder
from xyglue_core.project.indexes import dependency_names
from xyglue_core.project.locks import NodeLock
from xyglue_core.project.requirements import sources_in
from xyglue_core.project.specifiers import from_table
from xyglue_core.project.stacks import read_project

SAVED = {
    "clean": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big end first": lambda text: f"\ufeff{text}".encode("utf-16-be"),
}
MANIFESTS = {
    "requirements.txt": "Flask==2.0 \\\n  --hash=sha256:0  # why\n-e .\n",
    "pyproject.toml": '[project]\nname = "me"\ndependencies = [\n  "Flask==2.0",\n]\n',
    "setup.cfg": "[options]\ninstall_requires =\n    Flask==2.0\n",
    "setup.py": "NEEDS = ['Flask==2.0']\nsetup(install_requires=NEEDS + more())\n",
    "Pipfile": '[packages]\nFlask = "==2.0"\n',
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_reads_the_same_everywhere_however_it_was_saved(tmp_path, name, saved):
    fill(tmp_path, {name: SAVED[saved](MANIFESTS[name])})
    site = SimpleNamespace(
        folder=tmp_path,
        is_by_a_person=lambda _: True,
        read=lambda file: (tmp_path / file).read_bytes() if file == name else None,
    )
    assert Declared(tmp_path).requirements == ["Flask==2.0"]
    assert read_project(Folder(tmp_path)).frameworks == ["Flask"]
    assert Installer(site).for_python({"flask"})[0] == name
    if not name.startswith("setup"):
        assert dependency_names(Folder(tmp_path), "python") == ["Flask"]


@pytest.mark.parametrize("saved", SAVED)
def test_the_chores_read_it_so_too(tmp_path, monkeypatch, saved):
    files = {"requirements.txt": "-r more.txt\n", "more.txt": "ruff==0.6.1\nmy-lib>=2\n"}
    files["setup.cfg"] = "[options]\npython_requires = >=3.9\n"
    fill(tmp_path, {name: SAVED[saved](text) for name, text in files.items()})
    monkeypatch.chdir(fill(tmp_path, {"tool.py": "import my_lib\n"}))
    monkeypatch.setenv("XYGLUE_READER", for_scripts.variables()["XYGLUE_READER"])
    with script("lint", "ruff_settings") as ruff:
        settings = ruff.RuffSettings(tmp_path)
        assert (settings.version(), settings.oldest_python()) == ("==0.6.1", 9)
    with script("command", "needs") as needs:
        assert needs.requirements_of(needs.read_needs(tmp_path / "tool.py"))[0] == ["my-lib>=2"]


@pytest.mark.parametrize(
    ("wanted", "lines"),
    [
        ("^1.2", ["a>=1.2,==1.*"]),
        ("^0.2.3", ["a>=0.2.3,==0.2.*"]),
        ("^0.0.3", ["a>=0.0.3,==0.0.3.*"]),
        ("~1.2.3", ["a>=1.2.3,==1.2.*"]),
        ("1.2", ["a==1.2"]),
        (">= 1.2, < 2", ["a>=1.2,<2"]),
        ("*", ["a"]),
        ("^1 || ^2", ["a"]),
        ({"version": "1", "extras": ["x"]}, ["a[x]==1"]),
        ([{"version": "1", "python": "<3.9"}], ["a==1; python_full_version < '3.9'"]),
        ({"path": "../a"}, []),
    ],
)
def test_poetrys_entries_are_put_in_pips_words(wanted, lines):
    assert from_table("a", wanted) == lines


def test_no_index_is_asked_for_the_project_itself_or_a_sibling():
    text = """
        [project]
        name = "me"
        optional-dependencies = { fast = ["a", "Me[all]"], all = ["me[fast]", "ours"] }
        [dependency-groups]
        test = ["b", { include-group = "dev" }]
        dev = ["me[all]", { include-group = "test" }]
        [tool.uv.sources]
        ours = { workspace = true }
    """
    test = next(source for source in sources_in("pyproject.toml", text) if source.name == "test")
    assert (test.requirements, test.elsewhere) == (("b", "a"), ("ours",))


@pytest.mark.parametrize("name", MANIFESTS)
@pytest.mark.parametrize("text", ["[", "project = 1\npackages = []\ntool = {poetry = 2}", "\0"])
def test_a_broken_manifest_declares_nothing(tmp_path, name, text):
    declared = Declared(fill(tmp_path, {name: text}))
    assert (declared.requirements, declared.oldest_python) == ([], None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package-lock.json", '{"packages": {"node_modules/@a/b": {"version": "1.10.0"}}}'),
        ("yarn.lock", '"@a/b@^1.0.0", "@a/b@^1.1.0":\n  version "1.10.0"\n'),
        ("yarn.lock", '"@a/b@npm:^1.0.0, @a/b@npm:^1.1.0":\n  version: 1.10.0\n'),
        (
            "pnpm-lock.yaml",
            "importers:\n  app:\n    devDependencies:\n      '@a/b': {version: 1.10.0(c@2.0.0)}\n",
        ),
    ],
)
def test_each_node_lock_gives_a_members_version(name, text):
    assert NodeLock(name, text).version("app", "@a/b", "^1.1.0") == "1.10.0"

import json
import subprocess

import pytest

from tests.playbooks.chore_projects import changed_in, script, wheel
from tests.thinking.briefs import fill, think

PINNED = {"requirements.txt": "six==1.0\n", "test_it.py": "def test_it(): pass\n"}


@pytest.mark.parametrize(
    ("goal", "letters"),
    [
        ("Upgrade the dependencies", "ABC"),
        ("please bump all deps to their latest versions", "ABC"),
        ("Bring my Python packages up to date without breaking anything.", "ABC"),
        ("update requirements.txt and make sure the tests still pass", "ABC"),
        ("Our dependencies are outdated, update them", "ABC"),
        ("make sure all dependencies are up to date", "ABC"),
        ("apply the dependency updates", "ABC"),
        ("update the dependencies to the newest compatible versions", "BC"),
        ("update the dependencies, no major upgrades", "BC"),
        ("upgrade the deps (patches only)", "C"),
        ("upgrade the deps: patches only, no breaking changes", "C"),
        ("update my requirements to their latest major versions", "ABC"),
    ],
)
def test_it_takes_many_phrasings_and_goes_no_further_than_asked(tmp_path, goal, letters):
    brief = think(goal, fill(tmp_path, PINNED))
    assert brief.playbook == "upgrade-dependencies"
    assert "".join(path.id for path in brief.paths) == letters


@pytest.mark.parametrize(
    ("goal", "files", "reason"),
    [
        ("upgrade the dependencies and fix what breaks", PINNED, "needs a model"),
        ("upgrade the dependencies except seven", PINNED, "cannot account"),
        ("make sure the dependencies are up to date and secure", PINNED, "cannot account"),
        ("update the dependencies and move to uv", PINNED, "cannot account"),
        ("are the dependencies up to date?", PINNED, "asks a question"),
        ("remove outdated dependencies", PINNED, "cannot account"),
        ("upgrade python and the dependencies", PINNED, "not the language"),
        ("upgrade the npm packages", PINNED, "no package.json"),
        ("upgrade the dependencies", {"setup.py": ""}, "no requirements file"),
        ("upgrade the dependencies", {"package.json": "{}", "bun.lock": ""}, "bun.lock"),
        ("upgrade the dependencies", PINNED | {"go.mod": ""}, "go.mod"),
        ("upgrade the dependencies", {"requirements.txt": "a==1 --hash=x"}, "hashes"),
    ],
)
def test_it_declines_what_it_could_do_only_in_part(tmp_path, goal, files, reason):
    brief = think(goal, fill(tmp_path, files))
    assert brief.playbook is None
    assert reason in " ".join(brief.notes)


def test_with_no_tests_it_says_so_and_recommends_patches(tmp_path):
    brief = think("upgrade the dependencies", fill(tmp_path, {"requirements.txt": "six==1.0"}))
    assert brief.recommended_path == "C"
    assert "No tests were found" in " ".join(brief.notes)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a==1.0", "a==3.1.2"),
        ("A_b[x] == 1.0 ; python_version >= '3.8'", "A_b[x] == 3.1.2 ; python_version >= '3.8'"),
        ("a>=1.0,<2,!=1.5", "a>=3.1.2,<4,!=1.5"),
        ("a (>1.0, <1.4)", "a (>=3.1.2, <3.2)"),
        ("a>=1,<9", "a>=3.1.2,<9"),
        ("a~=1.4", "a~=3.1"),
        ("a==1.*", "a==3.*"),
    ],
)
def test_a_requirement_moves_in_its_own_style(old, new):
    with script("upgrade", "rewriting") as lists:
        assert lists.moved(old, "3.1.2", raise_floor=True) == new


@pytest.mark.parametrize(
    ("old", "new"),
    [("^1.0.0", "^3.1.2"), ("1.0.0", "3.1.2"), ("1.x", "^3.1.2"), ("1.2.x", "~3.1.2")],
)
def test_an_npm_range_moves_in_its_own_style(old, new):
    with script("upgrade", "node_packages") as npm:
        assert npm.restyled(old, "3.1.2") == new


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_keeps_every_other_byte_and_lists_of_minimums_stay(tmp_path, encoding):
    text = "a==1.0  # why\r\n# a==1.0\r\n-e .\r\n-r more.txt\r\n"
    others = {"more.txt": "b==1.0", "requirements-min.txt": "a==1.0"}
    fill(tmp_path, {"requirements.txt": text.encode(encoding), **others})
    with script("upgrade", "rewriting") as lists:
        lists.rewrite(tmp_path, lambda _, line: lists.moved(line, "2.0", True), None)
    expected = text.replace("1.0", "2.0", 1).encode(encoding)
    assert (tmp_path / "requirements.txt").read_bytes() == expected
    assert [(tmp_path / name).read_text() for name in others] == ["b==2.0", "a==1.0"]


def test_below_one_a_new_minor_version_counts_as_major():
    with script("upgrade", "moves") as moves:
        assert moves.within("1.9", "1.2", "minor")
        assert not moves.within("0.3.0", "0.2.1", "minor")
        assert not moves.within("1.3.0", "1.2.1", "patch")


def test_halving_finds_each_culprit_and_keeps_the_rest():
    with script("common", "judge") as judge:
        kept, refused = judge.sift("abcdef", lambda group: "bad" * bool({"b", "e"} & {*group}))
    assert (kept, refused) == (list("acdf"), {"b": "bad", "e": "bad"})


def shop(folder, requirements):
    """`xyg_till` 2 breaks the project's one passing test, and `xyg_till` 1.1 caps `xyg_coin`."""
    wheels = folder / "wheels"
    wheel(wheels, "xyg_till", "1.0.0", "def total(): return 3")
    wheel(wheels, "xyg_till", "1.1.0", "def total(): return 3", ["xyg_coin<1.2"])
    wheel(wheels, "xyg_till", "2.0.0", "def total(): return 4")
    for version in ("1.0.0", "1.1.0", "1.2.0"):
        wheel(wheels, "xyg_coin", version)
    test = (
        "import xyg_till\ndef test_total(): assert xyg_till.total() == 3\ndef test_old(): 1 / 0\n"
    )
    listed = f"--find-links wheels\n{requirements}"
    return fill(folder, {"requirements.txt": listed, "tests/test_shop.py": test})


@pytest.mark.network
async def test_a_major_that_breaks_a_test_falls_through_and_is_named(engine, tmp_path):
    folder = shop(tmp_path / "shop", "xyg_till==1.0.0\nxyg_coin==1.0.0\n")
    result = await engine.run("Upgrade the dependencies", folder=folder, mode="auto")
    assert (result.path_used, result.verified) == ("B", True), result.error
    assert "breaks tests/test_shop.py::test_total" in result.attempts[0].error
    for line in (
        "xyg-till 1.0.0 → 1.1.0",
        "xyg-coin stays at 1.1.0 (newest: 1.2.0): xyg_till 1.1.0 needs <1.2",
        "with 2.0.0, it breaks tests/test_shop.py::test_total",
        "1 already failed",
    ):
        assert line in result.output
    assert await changed_in(engine, result) == ["requirements.txt"]


@pytest.mark.network
async def test_one_package_moves_with_only_the_pins_that_it_needs(engine, tmp_path):
    folder = tmp_path / "shop"
    for version, needs in (("1.0", []), ("2.0", ["xyg_coin>=2"])):
        wheel(folder / "wheels", "xyg_till", version, needs=needs)
        wheel(folder / "wheels", "xyg_coin", version)
        wheel(folder / "wheels", "xyg_bell", version)
    listed = "--find-links wheels\nxyg_till=={0}\nxyg_coin=={0}\nxyg_bell==1.0\n"
    fill(folder, {"requirements.txt": listed.format("1.0").encode("utf-16")})
    result = await engine.run("bump xyg-till to latest", folder=folder, mode="auto")
    assert result.verified, result.error
    await engine.apply(result)
    assert (folder / "requirements.txt").read_text("utf-16") == listed.format("2.0")


@pytest.mark.network
async def test_a_path_with_nothing_to_do_is_an_unverified_success(engine, tmp_path):
    folder = shop(tmp_path / "shop", "xyg_coin==1.0.0\n")
    (folder / "tests/test_shop.py").unlink()
    result = await engine.run("Upgrade the dependencies", folder=folder, mode="auto", path="C")
    assert (result.status, result.verified) == ("success", False), result.error
    assert result.output.startswith("Nothing to do")
    assert await changed_in(engine, result) == []


@pytest.mark.network
async def test_a_library_keeps_to_releases_for_the_oldest_python_it_supports(engine, tmp_path):
    folder = tmp_path / "library"
    for version, python in (("1.0", ">=3.6"), ("2.0", ">=3.8"), ("3.0", ">=3.10")):
        wheel(folder / "wheels", "xyg_coin", version, python=python)
    text = (
        "[project]\nname = 'library'\nversion = '1'\nrequires-python = '>=3.8'\n"
        "dependencies = [\n  'xyg_coin>=1.0,<2',  # why\n]\n[tool.uv]\npackage = false\n"
    )
    fill(folder, {"pyproject.toml": text, "requirements.txt": "--find-links wheels\n"})
    result = await engine.run("Upgrade the dependencies", folder=folder, mode="auto", path="A")
    assert "no newer wheel is for Python 3.8" in result.output, result.error
    assert "the project has no tests" in result.output
    await engine.apply(result)
    assert (folder / "pyproject.toml").read_text() == text.replace(">=1.0,<2", ">=2.0,<3")


@pytest.mark.network
async def test_an_npm_lock_takes_the_patch_and_not_all_that_the_range_allows(engine, tmp_path):
    package = {"name": "timer", "dependencies": {"ms": "0.7.1"}, "scripts": {"test": "node t.js"}}
    text = json.dumps(package, indent="\t")
    folder = fill(tmp_path / "timer", {"package.json": text, "t.js": "require('ms')('1s')"})
    subprocess.run(["npm", "install", "--package-lock-only", "--silent"], cwd=folder, check=True)
    result = await engine.run("bump the npm packages, patches only", folder=folder, mode="auto")
    assert result.verified, result.error
    await engine.apply(result)
    lock = json.loads((folder / "package-lock.json").read_text())
    assert lock["packages"]["node_modules/ms"]["version"] == "0.7.3"
    assert (folder / "package.json").read_text() == text.replace("0.7.1", "0.7.3")

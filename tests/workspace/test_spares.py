"""A capture that starts from a spare cannot be told from a new one."""

import itertools
import os
import random
import subprocess
import time
import venv

import pytest

from tests.workspace.folders import FOLDER, Link, git, repository, state, write
from tests.workspace.test_dependencies import install_by_hand
from xyglue_core.environment.settings import CommandSettings
from xyglue_core.proof.copies import Copies
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.spares import Spares, prune_spares, spares_in
from xyglue_core.workspace.stamps import stamps_of
from xyglue_core.workspace.store import blob_id
from xyglue_core.workspace.workspace import Workspace

TRACKED = {".gitignore": "node_modules\n", "a/one": "1", "a/deep/two": "2", "b/one": "3"}
OTHERS = {
    "link": Link("a/one"),
    "empty": FOLDER,
    "node_modules/left/index.js": "left",
    "node_modules/left/lib/pad.js": "pad",
    "node_modules/right/index.js": "right",
}
EDITS = [
    "echo more >> a/one",
    "cp -p a/one kept && printf 9 > a/one && touch -r kept a/one",
    "mv a c && mv b a && mv c b",
    "rm -r a/deep && ln -s ../b a/deep",
    "rm b/one && mkdir -p b/one/below",
    "rm -r b && echo file > b",
    "chmod 700 a && chmod +x a/one",
    "rmdir empty",
    "echo TOKEN=1 > .env",
    "head -c 2000 /dev/zero > a/one",
    "touch a/CACHEDIR.TAG",
    "git add -A && git -c user.name=A -c user.email=a@example.com commit -qm More",
    "f=node_modules/left/index.js; cp -p $f kept && printf LEFT > $f && touch -r kept $f",
    "mv node_modules/left x && mv node_modules/right node_modules/left && mv x node_modules/right",
    "rm -r node_modules/left/lib",
    "chmod 700 node_modules/right",
    'mkdir -p node_modules/new && ln -s "$PWD/a" node_modules/new/inward',
    "rm -r node_modules",
    "mv node_modules a/node_modules",
]


@pytest.fixture
def capture(project, tmp_path):
    """Captures the project by way of its spare, and leaves one."""
    repository(project, TRACKED)
    write(project, OTHERS)
    spares = Spares(spares_in(tmp_path), CommandSettings(copies="shared"))
    names = itertools.count()

    def capture(*, move=False, wait=True):
        if wait:
            time.sleep(0.025)  # Files that have only just changed are never relied on.
        workspace = Workspace(tmp_path / f"run{next(names)}")
        workspace.capture(project, spares=spares)
        spares.keep(Layout(workspace.root), move=move)
        return workspace

    return capture


def everything_in(workspace):
    files = {p: what for p, what in state(workspace.origin_path).items() if ".git/" not in p}
    stored = {
        p: workspace.read(workspace.start_tree, p) for p in workspace.files(workspace.start_tree)
    }
    return files, stored, workspace.origin(), git(workspace.origin_path, "status", "--short")


def files_of(copy):
    def neutral(content):
        is_text = isinstance(content, bytes)
        return content.replace(bytes(copy.path), b"COPY") if is_text else content

    files = state(copy.path).items()
    return {p: (mode, neutral(content)) for p, (mode, content, _) in files if p != ".git/index"}


def inodes(workspace, *paths):
    return [(workspace.origin_path / path).stat().st_ino for path in paths]


@pytest.mark.long
@pytest.mark.parametrize("seed", range(5))
def test_whatever_changed_in_the_folder_is_captured_and_no_earlier_capture_changes(
    capture, project, tmp_path, huge, seed
):
    chance, fresh = random.Random(seed), Workspace(tmp_path / "fresh")
    first = capture()
    at_first = everything_in(first)
    for edit in [*EDITS[seed::5], *chance.sample(EDITS, 5)]:
        subprocess.run(["sh", "-c", edit], cwd=project, capture_output=True)
        later = capture(wait=chance.random() < 0.7)
        fresh.capture(project)
        assert everything_in(later) == everything_in(fresh), edit
    assert everything_in(first) == at_first


@pytest.mark.long
@pytest.mark.parametrize("seed", range(5))
def test_a_copy_that_an_earlier_run_used_is_like_a_new_one(capture, project, tmp_path, huge, seed):
    install_by_hand(project, project / ".venv", "pth")
    chance, fresh = random.Random(seed), Workspace(tmp_path / "fresh")
    spares, roots = Spares(spares_in(tmp_path), CommandSettings(copies="shared")), []
    edits = [*EDITS[seed::5], *chance.sample(EDITS, 5)]
    for number, edit in enumerate(edits):
        subprocess.run(["sh", "-c", edit], cwd=project, capture_output=True)
        time.sleep(0.025)
        (later := Workspace(tmp_path / f"later{number}")).capture(project, spares=spares)
        fresh.capture(project)
        shares, copies = (bool if seed % 2 else None), Copies(later)
        used = copies.take(to_keep=True, shares=shares)
        roots.append(os.open(used.files.path, os.O_RDONLY))
        expected = Copies(fresh).take(to_keep=False, shares=shares).files
        assert files_of(used.files) == files_of(expected), edit
        subprocess.run(
            ["sh", "-c", chance.choice(EDITS[:8])], cwd=used.files.path, capture_output=True
        )
        copies.give_back(used)
        copies.close()
        if chance.random() < 0.3:
            assert files_of(later.fresh_copy("A")) == files_of(fresh.fresh_copy("A")), edit
        spares.keep(Layout(later.root), move=chance.random() < 0.5)
    # They are held open, so that no new folder gets an old one's number.
    assert len({os.fstat(root).st_ino for root in roots}) < len(edits) - 2
    for root in roots:
        os.close(root)


def test_only_what_changed_is_copied(capture, project):
    first = capture()
    write(project, {"a/one": "new", "node_modules/right/index.js": "newer"})
    second = capture()
    same, changed = (
        ("b/one", "node_modules/left/index.js"),
        ("a/one", "node_modules/right/index.js"),
    )
    assert inodes(second, *same) == inodes(first, *same)
    assert not {*inodes(second, *changed)} & {*inodes(first, *changed)}
    assert (project / "b/one").stat().st_nlink == 1
    first.delete()
    assert second.read(second.start_tree, "b/one") == b"3"


def test_a_store_holds_nothing_of_an_earlier_capture(capture, project):
    capture()
    write(project, {"a/one": "new"})
    store = capture().root / "store"
    kinds = git(
        store, "cat-file", "--batch-check", feed=f"{blob_id(b'1')}\n{blob_id(b'3')}".encode()
    )
    assert [row.split()[1] for row in kinds.splitlines()] == ["missing", "blob"]


def test_a_later_store_shares_most_of_its_packs(capture, project):
    write(project, {f"data/{n}": random.Random(n).randbytes(100_000) for n in range(80)})
    capture()
    write(project, {"data/7": "changed"})
    second = capture()
    write(project, {"data/70": "changed"})
    third = capture()
    earlier, later = (
        {p.stat().st_ino: p.stat().st_size for p in w.root.glob("store/objects/pack/*")}
        for w in (second, third)
    )
    assert sum(size for inode, size in later.items() if inode not in earlier) < 3_000_000
    assert third.read(third.start_tree, "data/40") == random.Random(40).randbytes(100_000)
    git(third.root / "store", "fsck", "--no-dangling", "--connectivity-only", third.start_tree)


@pytest.mark.parametrize(
    ("command", "matters"),
    [
        ("mkdir pipeline && touch pipeline/index.js", True),
        ("chmod +x left/index.js", True),
        ("ln -s left other", True),
        ("mkdir .cache && touch .cache/entry", False),
    ],
)
def test_a_baseline_is_not_reused_once_packages_change(capture, project, command, matters):
    before = capture().origin().dependency_folders[0].contents
    subprocess.run(["sh", "-c", command], cwd=project / "node_modules", check=True)
    assert (capture().origin().dependency_folders[0].contents != before) == matters


@pytest.mark.parametrize("place", ["passing", "left/lib/passing", "new/passing"])
def test_a_package_that_came_and_went_during_a_capture_does_not_stay(
    capture, project, monkeypatch, place
):
    passing = project / "node_modules" / place
    if place.startswith("new"):
        capture()
        passing.parent.mkdir()
        time.sleep(0.025)

    def while_installing(source):
        stamps = stamps_of(source)
        passing.touch()
        return stamps

    with monkeypatch.context() as patch:
        patch.setattr("xyglue_core.workspace.dependency_capture.stamps_of", while_installing)
        assert (capture().origin_path / "node_modules" / place).exists()
    passing.unlink()
    assert not (capture().origin_path / "node_modules" / place).exists()


@pytest.mark.long
def test_an_environment_whose_scripts_were_made_anew_still_gets_pip(capture, project):
    venv.create(project / ".venv", symlinks=True)
    capture()
    subprocess.run("mv bin old && cp -a old bin && rm -r old", shell=True, cwd=project / ".venv")
    assert (capture().origin_path / ".venv/bin/pip").exists()


def test_a_capture_that_is_given_up_becomes_the_spare(capture):
    first = capture()
    second = capture(move=True)
    assert not second.origin_path.exists()
    assert inodes(capture(), "b/one") == inodes(first, "b/one")


def test_a_capture_that_was_written_to_is_not_built_on(capture):
    (capture().origin_path / "b/one").write_text("spoilt")
    later = capture()
    assert (later.origin_path / "b/one").read_text() == "3"


def test_a_file_that_is_now_withheld_is_gone(capture, project, tmp_path):
    write(project, {"brief.yaml": "held out"})
    capture()
    spares = Spares(spares_in(tmp_path), CommandSettings(copies="shared"))
    later = Workspace(tmp_path / "later")
    later.capture(project, lambda file: file.name == "brief.yaml", spares=spares)
    assert not (later.origin_path / "brief.yaml").exists()
    assert "brief.yaml" not in later.files(later.start_tree)


@pytest.mark.parametrize("damage", ["echo x > stamps", "rm -r store", "rm -r origin"])
def test_a_damaged_spare_costs_only_time(capture, tmp_path, damage):
    first = capture()
    subprocess.run(["sh", "-c", damage], cwd=next(spares_in(tmp_path).iterdir()), check=True)
    assert everything_in(capture()) == everything_in(first)


def test_spares_are_pruned_by_age(capture, tmp_path):
    capture()
    prune_spares(tmp_path, keep_seconds=3600)
    assert len(list(spares_in(tmp_path).iterdir())) == 1
    prune_spares(tmp_path, keep_seconds=0)
    assert not list(spares_in(tmp_path).iterdir())


def test_captures_share_nothing_without_a_sandbox_or_against_the_setting(tmp_path):
    assert Spares.of(tmp_path, "off", CommandSettings()) is None
    assert Spares.of(tmp_path, "auto", CommandSettings(copies="plain")) is None

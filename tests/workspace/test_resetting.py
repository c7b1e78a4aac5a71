"""A proof's copy that was reset cannot be told from a new one."""

import random
import subprocess

import pytest

from xyglue_core.proof.copies import Copies
from xyglue_core.workspace.workspace import Workspace

MISCHIEF = [
    "echo more >> a/one",
    "cp -p a/one kept && printf 2 > a/one && touch -r kept a/one",
    "mv a c && mv b a && mv c b",
    "mv a/one x && mv b/one a/one && mv x b/one",
    "rm -r node_modules/left",
    "rm -r a/deep && ln -s ../b a/deep",
    "rm link && mkdir link && touch link/x",
    "rm b/one && mkdir -p b/one/below",
    "ln a/one b/same",
    "chmod 700 a && chmod +x b/one",
    "mkdir -p new/locked && touch new/locked/x && chmod 0 new/locked",
    "touch -d 2001-01-01 b empty",
    "rmdir empty && mkdir empty && touch empty/x",
    "touch ../home/left-behind",
]


def state_of(folder):
    return {
        str(path.relative_to(folder)): (
            (info := path.lstat()).st_mode,
            info.st_mtime_ns,
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
            path.is_file() and info.st_nlink,
        )
        for path in folder.rglob("*")
    }


@pytest.fixture
def workspace(tmp_path):
    for name in ("a/one", "a/deep/two", "b/one", "node_modules/left/index.js"):
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(name[0])
    (tmp_path / "project/empty").mkdir()
    (tmp_path / "project/link").symlink_to("a/one")
    (workspace := Workspace(tmp_path / "run")).capture(tmp_path / "project")
    return workspace


def test_whatever_commands_did_to_it_is_gone(workspace):
    copies, chance, names = Copies(workspace), random.Random(20), set()
    fresh = state_of(workspace.origin_path)
    for commands in [
        *([one] for one in MISCHIEF),
        *(chance.sample(MISCHIEF, 4) for _ in range(15)),
    ]:
        copy = copies.take(to_keep=True)
        assert state_of(copy.files.path) == fresh and not list(copy.files.home.iterdir())
        subprocess.run(["sh", "-c", "\n".join(commands)], cwd=copy.files.path, capture_output=True)
        assert (state_of(copy.files.path), list(copy.files.home.iterdir())) != (fresh, [])
        names.add(copy.files.name)
        copies.give_back(copy)
    assert len(names) < 5, "most were reset, and not made anew"
    copies.close()
    assert state_of(workspace.origin_path) == fresh and not workspace.copies_named("")


def test_one_that_is_not_to_be_kept_is_removed(workspace):
    copies = Copies(workspace)
    copies.give_back(copy := copies.take(to_keep=False))
    assert not copy.files.path.exists()


def test_a_script_that_names_its_copy_is_never_restored_from_the_capture(tmp_path):
    (scripts := tmp_path / "project/.venv/bin").mkdir(parents=True)
    (scripts.parent / "pyvenv.cfg").touch()
    (scripts / "tool").write_text(f"run {scripts}/python\n")
    (workspace := Workspace(tmp_path / "run")).capture(tmp_path / "project")
    copies = Copies(workspace)
    for _ in range(2):
        script = (copy := copies.take(to_keep=True)).files.path / ".venv/bin/tool"
        assert script.read_text() == f"run {script.parent}/python\n"
        script.write_text("spoilt")
        copies.give_back(copy)

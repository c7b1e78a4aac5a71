import os

import pytest

from tests.environment.test_redaction import KEY, KEY_LINES
from xyglue_core.redaction import MARKER
from xyglue_core.tools.paths import refusal
from xyglue_core.tools.toolbox import Toolbox

OTHER_PARAMS = {
    "read_file": {},
    "grep": {"pattern": "private"},
    "write_file": {"content": "changed"},
    "edit_file": {"old_text": "private", "new_text": "changed"},
}


async def test_a_file_is_written_edited_and_read_back(call, folder):
    await call("write_file", path="bin/run", content="a long first draft\n", executable=True)
    await call("write_file", path="bin/run", content="one\r\ntwo\n")
    assert (await call("edit_file", path="bin/run", old_text="two", new_text="2")).success
    assert (await call("read_file", path=str(folder / "bin/run"))).output == "one\r\n2\n"
    assert os.access(folder / "bin/run", os.X_OK)
    assert (await call("list_dir", path=".")).output == "bin/"


async def test_a_long_file_is_read_in_ranges_that_miss_nothing(call, create):
    text = "".join(f"line {n}\x0c of the file\n" for n in range(1, 3001))
    create({"long.txt": "\ufeff" + text})
    shown, _, note = (await call("read_file", path="long.txt")).output.rpartition("[")
    start = int(note.removesuffix(".]").rpartition("=")[2])
    assert shown + (await call("read_file", path="long.txt", start_line=start)).output == text
    one = await call("read_file", path="long.txt", start_line=7, end_line=7)
    assert one.output == "line 7\x0c of the file\n"
    assert "has 3000 lines" in (await call("read_file", path="long.txt", start_line=4000)).error


@pytest.mark.parametrize("name", OTHER_PARAMS)
@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("../outside.txt", "outside"),
        ("{outside}", "outside"),
        ("~/outside.txt", "outside"),
        ("link.txt", "outside"),
        ("up/outside.txt", "outside"),
        ("loop/../up/outside.txt", "loop|outside"),
        (".env", "secret"),
        (".ENV.local", "secret"),
        ("settings.txt", "secret"),
        ("a\0b", "not a usable path"),
    ],
)
async def test_paths_off_limits_are_denied_and_refused(call, context, folder, name, path, reason):
    outside = folder.parent / "outside.txt"
    for file in (outside, folder / ".env"):
        file.write_text("private")
    links = {"link.txt": outside, "up": "..", "settings.txt": ".env", "loop": "loop"}
    for link, target in links.items():
        (folder / link).symlink_to(target)
    params = {"path": path.format(outside=outside), **OTHER_PARAMS[name]}

    result = await call(name, **params)

    assert any(word in result.error for word in reason.split("|"))
    assert refusal(Toolbox().get(name), params, context.shell) == result.error
    assert outside.read_text() == (folder / ".env").read_text() == "private"


async def test_git_can_be_read_but_not_written(call, create, folder):
    create({".git/config": "kept", ".env.example": "KEY="})
    (folder / "meta").symlink_to(".git")
    assert (await call("read_file", path=".git/config")).output == "kept"
    assert (await call("read_file", path=".env.example")).success
    for path in (".git/config", ".GIT/config", "meta/config", "sub/.git"):
        assert ".git" in (await call("write_file", path=path, content="")).error


@pytest.mark.parametrize("name", OTHER_PARAMS)
async def test_a_fifo_fails_at_once(call, folder, name):
    os.mkfifo(folder / "pipe")
    result = await call(name, path="pipe", **OTHER_PARAMS[name])
    assert not result.success and "timed_out" not in result.metadata


async def test_what_cannot_be_read_says_why(call, create):
    create({"src/logo.png": b"\x89PNG\0"})
    assert "binary" in (await call("read_file", path="src/logo.png")).error
    assert "list_dir" in (await call("read_file", path="src")).error
    gone = await call("read_file", path="gone.py")
    assert gone.error == "No such file or directory: 'gone.py'"
    assert gone.metadata == {"exception": "FileNotFoundError"}


async def test_the_marker_is_never_written_over_a_secret(call, create, folder):
    create({"conf.py": "KEY = 'real'\n"})
    assert "secret" in (await call("write_file", path="conf.py", content=f"K = '{MARKER}'")).error
    assert (folder / "conf.py").read_text() == "KEY = 'real'\n"


async def test_no_range_or_search_shows_the_middle_of_a_private_key(call, create):
    create({"server.pem": f"{KEY}\nlast\n"})
    middle = await call("read_file", path="server.pem", start_line=3, end_line=3)
    assert middle.output == f"{MARKER}\n"
    found = (await call("grep", pattern=".")).output
    assert not any(line in found for line in KEY_LINES)
    assert found.endswith(f"server.pem:{len(KEY_LINES) + 3}:last")


@pytest.fixture
def project(create, folder):
    names = ["app.py", "src/a/b.py", "src/gen.py", "src/c.txt", "build/out.py", ".env"]
    create(dict.fromkeys([*names, "node_modules/x/i.py", "env/pyvenv.cfg", "env/l.py"], "needle\n"))
    create({".gitignore": "\ufeffbuild/\r\n", "src/.gitignore": "/gen.py", "z.bin": "needle\0"})
    (folder.parent / "outside.txt").write_text("needle\n")
    (folder / "link.txt").symlink_to("../outside.txt")
    (folder / "up").symlink_to("..")
    os.mkfifo(folder / "pipe")


@pytest.mark.parametrize(
    ("params", "found"),
    [
        ({"pattern": "*.py"}, "app.py\nsrc/a/b.py"),
        ({"pattern": "./src/**/*.py"}, "src/a/b.py"),
        ({"pattern": "a/*.py", "path": "src"}, "src/a/b.py"),
        ({"pattern": "*.py", "path": "build"}, "build/out.py"),
        ({"pattern": "*.rs"}, "No file matches."),
    ],
)
async def test_find_files_lists_the_projects_own_files(call, project, params, found):
    assert (await call("find_files", **params)).output.partition("\nSkipped")[0] == found


async def test_grep_skips_secrets_links_binaries_and_ignored_files(call, project):
    found = (await call("grep", pattern="needle")).output.splitlines()
    assert found[:-1] == ["app.py:1:needle", "src/c.txt:1:needle", "src/a/b.py:1:needle"]
    assert found[-1] == "[Binary files that match: z.bin.]"
    narrowed = await call("grep", pattern="NEEDLE", ignore_case=True, glob="*.txt")
    assert narrowed.output == "src/c.txt:1:needle"


async def test_grep_numbers_lines_however_the_file_was_saved(call, create):
    create({"a": "\ufeffx é x\r\n\r\nno\r\nx"})
    assert (await call("grep", pattern="^x.*x$|^x$")).output == "a:1:x é x\na:4:x"
    assert (await call("grep", pattern="^$")).output == "a:2:"


async def test_grep_is_bounded_and_explains_a_bad_pattern(call, create):
    create({"long": "a" * 100_000 + "!", "many": "hit\n" * 10_000})
    assert (await call("grep", pattern="(a+)+$")).output == "No line matches."
    assert "Stopped after 500" in (await call("grep", pattern="hit")).output
    assert "missing )" in (await call("grep", pattern="f(")).error


@pytest.mark.parametrize("name", [".venv", "env", "build"])
async def test_a_folder_that_ignores_itself_is_searched_when_asked_for(call, create, name):
    marker = {f"{name}/pyvenv.cfg": ""} if name == "env" else {".gitignore": "build/\n"}
    create({f"{name}/.gitignore": "*\n", f"{name}/lib/six.py": "PY3 = True\n"} | marker)
    missed = (await call("find_files", pattern="six*")).output
    assert missed.startswith("No file matches.") and f" {name}/." in missed
    for path in (name, f"{name}/lib"):
        assert (await call("find_files", pattern="six*", path=path)).output == f"{name}/lib/six.py"
        assert "PY3 = True" in (await call("grep", pattern="PY3", path=path)).output


async def test_grep_shows_the_lines_around_its_matches_once(call, create):
    create({"a": "hit\n2\nhit\n4\n5\n6\nhit\n"})
    found = (await call("grep", pattern="hit", context=1)).output
    assert found.split() == ["a:1:hit", "a-2-2", "a:3:hit", "a-4-4", "a-6-6", "a:7:hit"]

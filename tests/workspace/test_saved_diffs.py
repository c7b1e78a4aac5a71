import subprocess
from email.message import EmailMessage

import pytest

from tests.workspace.folders import LINES, Link, git, paths, repository, write
from xyglue_core import limits
from xyglue_core.errors import InputError

OLD = {
    "src/a.py": "one = 1\n\ntwo = 2\nthree = 3\n\n",
    "a.py": "one = 1\n\ntwo = 2\n",
    "z": "z\n\n",
}
NEW = {"src/a.py": "one = 1\n\ntwo = 'é'\nthree = 3\n\n", "src/b.py": "b\n", "z": "y\n\n"}


def mailed(diff, encoding):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "test@example.com", "[PATCH] Mend it"
    mail.set_content(f"Only in short: it is mended.\n---\n{diff}", cte=encoding)
    return mail.as_bytes()


def powershell(diff):
    return "".join(f"{line}\r\n" for line in diff.splitlines()).encode("utf-16")


SAVED = {
    "clean": str.encode,
    "BOM": lambda diff: diff.encode("utf-8-sig"),
    "CRLF": lambda diff: diff.replace("\n", "\r\n").encode(),
    "partly CRLF": lambda diff: diff.replace("\n", "\r\n", 9).encode(),
    "PowerShell": powershell,
    "no last newline": lambda diff: diff.removesuffix("\n").encode(),
    "trimmed": lambda diff: "\n".join(map(str.rstrip, diff.strip().splitlines())).encode(),
    "quoted-printable": lambda diff: mailed(diff, "quoted-printable"),
    "base64": lambda diff: mailed(diff, "base64"),
    "mail with CRLF": lambda diff: mailed(diff, "quoted-printable").replace(b"\n", b"\r\n"),
}


def diff_of(folder, old, new, *options):
    repository(folder, old)
    write(folder, new)
    git(folder, "add", "-A")
    return git(folder, "diff", "--cached", *options)


def result(workspace, tree):
    return {path: workspace.read(tree, path).decode() for path in paths(workspace.changes(tree))}


def edit(path):
    return f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-1\n+2\n".encode()


def addition(path):
    return f"--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+2\n".encode()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("form", SAVED)
def test_a_diff_gives_one_result_however_it_was_saved(
    propose, project, workspace, tmp_path, form, end
):
    old, new = ({p: text.replace("\n", end) for p, text in side.items()} for side in (OLD, NEW))
    write(project, old)
    diff = SAVED[form](diff_of(tmp_path / "theirs", old, new))
    assert result(workspace, propose(diff=diff)) == new


def test_each_file_keeps_its_own_line_ends(propose, project, workspace, tmp_path):
    old, new = {"a.bat": "1\r\n2\r\n", "a.sh": "1\n2\n"}, {"a.bat": "1\r\n3\r\n", "a.sh": "1\n3\n"}
    write(project, old)
    diff = powershell(diff_of(tmp_path / "theirs", old, new))
    assert result(workspace, propose(diff=diff)) == new


def test_bytes_that_are_not_utf_8_are_kept(propose, project, workspace):
    write(project, {"a": "1\n"})
    assert workspace.read(propose(diff=edit("a").replace(b"+2", b"+\xe9")), "a") == b"\xe9\n"


def test_a_diff_with_no_prefix_finds_its_files(propose, project, workspace, tmp_path):
    write(project, OLD)
    diff = diff_of(tmp_path / "theirs", OLD, NEW, "--no-prefix")
    assert result(workspace, propose(diff=diff.encode())) == NEW


@pytest.mark.parametrize(
    ("where", "command", "changed"),
    [
        ("", "diff -ruN old new", list(NEW)),
        ("new", "diff -ruN ../old .", list(NEW)),
        ("new", "diff -u ../old/src/a.py src/a.py", ["src/a.py"]),
        ("new", "cp ../old/src/a.py src/a.py.orig; diff -u src/a.py.orig src/a.py", ["src/a.py"]),
        ("old", "cp ../new/z z.new; diff -u z z.new", ["z"]),
    ],
)
def test_plain_diff_works(propose, project, workspace, tmp_path, where, command, changed):
    for folder, files in ((project, OLD), (tmp_path / "old", OLD), (tmp_path / "new", OLD | NEW)):
        write(folder, files)
    diff = subprocess.run(command, shell=True, cwd=tmp_path / where, capture_output=True).stdout
    assert result(workspace, propose(diff=diff)) == {path: NEW[path] for path in changed}


@pytest.mark.parametrize("save", [str.encode, powershell])
def test_several_commits_are_applied_in_turn(propose, project, workspace, save):
    repository(project, {"a": LINES})
    git(project, "switch", "-qc", "feature")
    for edits in ({"a": None, "b": LINES, "c": "1\n"}, {"b": LINES + "more\n", "c": None}):
        write(project, edits)
        git(project, "add", "-A")
        git(project, "commit", "-qm", "Change")
    diff = save(git(project, "format-patch", "--stdout", "--cover-letter", "main"))
    assert result(workspace, propose(diff=diff, base="main")) == {"b": LINES + "more\n"}
    with pytest.raises(InputError, match="already applied to the folder"):
        propose(diff=diff)


@pytest.mark.parametrize("options", [[], ["--relative"]])
def test_a_diff_made_in_a_subfolder_applies_there(propose, project, workspace, options):
    repository(project, {"web/a": "1\n", "api/b": "1\n"})
    write(project, {"web/a": "2\n"})
    diff = git(project / "web", "diff", *options).encode()
    assert result(workspace, propose(project / "web", diff=diff, base="HEAD")) == {"a": "2\n"}
    with pytest.raises(InputError, match="outside the folder, to api/b"):
        propose(project / "web", diff=edit("web/a") + edit("api/b"), base="HEAD")


def test_a_file_that_a_diff_adds_counts_although_it_is_ignored(propose, project, workspace):
    write(project, {".gitignore": "dist/\n"})
    assert result(workspace, propose(diff=addition("b/dist/x"))) == {"dist/x": "2\n"}


NEW_LINK = (
    b"diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+..\n"
    b"\\ No newline at end of file\ndiff --git a/l/x b/l/x\nnew file mode 100644\n"
)
REFUSED = {
    "is empty": b"\r\n",
    "is not a unified diff": b"Hello\n",
    "colour codes": b"\x1b[1m" + edit("one").replace(b"\n", b"\n\x1b[m"),
    "UTF-16 with no BOM": edit("one").decode().encode("utf-16-le"),
    "UTF-16, but is cut short": edit("one").decode().encode("utf-16")[:-1],
    "cut short or damaged": edit("one").removesuffix(b"+2\n"),
    "does not apply to the folder: patch failed: three:1": edit("one") + edit("three"),
    "does not apply to the folder: missing: no such file": edit("missing"),
    "one: already exists": addition("b/one"),
    "already applied": edit("two"),
    "lost the blanks": edit("blanks"),
    "Line ends are mixed in mixed": edit("mixed"),
    "outside the folder, to ../x": addition("b/../x"),
    "outside the folder, to /x": addition("/x"),
    "outside the folder, to ../one": b"diff --git a/../one b/x\nrename from ../one\nrename to x\n",
    "into .git, to .GIT/config": addition("b/.GIT/config"),
    "through a link.*out/x": addition("b/out/x"),
    "through a link.*out/one": edit("out/one"),
    "through a link.*l/x": NEW_LINK + addition("b/l/x"),
    "diff -ruN": edit("one") + b"Only in new: b.py\n",
    "git diff --binary": edit("one") + b"Binary files a/x and b/x differ\n",
    "leaves every file as it is": edit("one").replace(b"+2", b"+1"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_diff_is_refused_with_its_cause(propose, project, tmp_path, cause):
    write(tmp_path, {"elsewhere/one": "1\n"})
    write(project, {"one": "1\n", "two": "2\n", "three": "3\n", "out": Link("../elsewhere")})
    write(project, {"blanks": "1 \n", "mixed": "1\r\n2\n"})
    with pytest.raises(InputError, match=f"fix.patch.*{cause}"):
        propose(diff=REFUSED[cause], diff_name="fix.patch")
    assert [file.read_text() for file in (tmp_path / "elsewhere").iterdir()] == ["1\n"]


def test_a_diff_past_the_limit_is_refused(propose):
    with pytest.raises(InputError, match="over 50 MB"):
        propose(diff=bytes(limits.MAX_DIFF_BYTES + 1))

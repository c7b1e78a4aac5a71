import os
import subprocess

from xyglue_core.diffs import files_in, numbered

HUNKS = b"""\
@@ -2,2 +2,2 @@ heading
--- a
+++ b
 kept\r
@@ -9 +9,3 @@
-old
\\ No newline at end of file
+one
+caf\xe9
+three""".split(b"\n")


def test_each_line_gets_its_numbers():
    lines = numbered(HUNKS)
    assert [(line.text, line.old, line.new) for line in lines[1:4]] == [
        ("--- a", 2, None),
        ("+++ b", None, 2),
        (" kept\r", 3, 3),
    ]
    assert [line.new for line in lines[5:]] == [None, None, 9, 10, 11]
    assert [n for n in range(20) if lines[4].hunk.covers(n)] == [9, 10, 11]


def test_rows_may_stop_anywhere():
    for count in range(len(HUNKS)):
        assert numbered(HUNKS[:count]) == numbered(HUNKS)[:count]


def test_files_are_named_whatever_their_names_hold(tmp_path):
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=tmp_path)

    (tmp_path / "plan b").mkdir()
    names = ["plan b/a", 'plan b/é "q"\n', os.fsdecode(b"caf\xe9")]
    for name in [*names, "old"]:
        (tmp_path / name).write_text(f"{name!a}\n")
    git("init", "-q")
    git("add", "-A")
    before = git("write-tree").strip()
    for name in names:
        (tmp_path / name).write_text("diff --git a/x b/x\n")
    (tmp_path / "old").rename(tmp_path / "plan b/new").chmod(0o755)
    git("add", "-A")
    files = files_in(git("diff-index", "--cached", "--patch", "-M", before))
    assert {file.path: (len(file.rows), file.new_mode) for file in files} == {
        **dict.fromkeys(names, (3, "")),
        "plan b/new": (0, "100755"),
    }

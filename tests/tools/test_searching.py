"""A search finds and shows every match, and a miss says why."""

import os
import re
import subprocess

import pytest

from tests.runs.helpers import run_auto
from xyglue_core.tools.builtin import disk

APART, JOINED = "cafe\u0301", "caf\u00e9"
NAMES = ["a.ts", "src/ui/b.tsx", "app/[id]/page.js", "app/(shop)/[...slug].js", "#draft#", "!x"]
NAMES += ["{{name}}/setup.py", f"{APART}.md", "README.txt", "Shot 1\u202fPM.png"]


@pytest.mark.parametrize(
    ("glob", "found"),
    [
        *((glob, NAMES[:2]) for glob in ("*.{ts,tsx}", "**/*.{ts, tsx}", "*.@(ts|tsx)")),
        ("{src,lib}/**/*.ts{,x}", NAMES[1:2]),
        ("{root}/src/*/*.tsx", NAMES[1:2]),
        ("app/[id]/*", NAMES[2:3]),
        ("[...slug].js", NAMES[3:4]),
        ("[ab].ts", NAMES[:1]),
        ("#*", NAMES[4:5]),
        ("{{name}}/*", NAMES[6:7]),
        (f"{JOINED}.*", NAMES[7:8]),
        ("!*.{ts,tsx,js}", NAMES[4:]),
    ],
)
async def test_a_glob_is_read_as_it_was_meant(call, create, folder, glob, found):
    create(dict.fromkeys(NAMES, "x\n"))
    glob = glob.replace("{root}", str(folder))
    assert sorted((await call("find_files", pattern=glob)).output.split("\n")) == sorted(found)
    searched = (await call("grep", pattern="x", glob=glob)).output
    assert sorted(searched.split("\n")) == sorted(f"{name}:1:x" for name in found)


@pytest.mark.parametrize(
    ("glob", "said"),
    [
        ("readme.*", "nearest name is README.txt"),
        ("ui/*.tsx", "src/ui/b.tsx"),
        ("setup", "{{name}}/setup.py"),
        ("stup.py", "{{name}}/setup.py"),
        ("Shot 1 PM.png", "U+202F NARROW NO-BREAK SPACE"),
        ("*.ts,*.tsx", "in braces"),
        (r".*\.ts$", "not a regular expression"),
        (r"src\ui\*", "separated by '/'"),
        ("*.log", "Skipped as ignored or as dependencies: run.log"),
    ],
)
async def test_a_glob_that_misses_says_why(call, create, glob, said):
    create(dict.fromkeys([*NAMES, "run.log"], "x\n") | {".gitignore": "*.log"})
    assert said in (await call("find_files", pattern=glob)).output
    missed = (await call("grep", pattern="x", glob=glob)).output
    assert missed.startswith("No file matches the glob.") and said in missed


async def test_too_many_braces_are_refused(call):
    assert "not a valid glob" in (await call("find_files", pattern="{a,b}" * 30)).error


async def test_a_name_is_found_however_its_accents_are_stored(call, create, folder):
    create({f"{APART}/{APART}.txt": "one", os.fsdecode(b"\xe9.txt"): "latin"})
    await call("write_file", path=f"{JOINED}/{JOINED}.txt", content="two")
    assert [file.read_text() for file in folder.glob("*/*")] == ["two"]
    listed = (await call("list_dir")).output.split()[0]
    assert (await call("read_file", path=listed)).output == "latin"


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("SRC/ui/B.tsx", "Did you mean 'src/ui/b.tsx'?"),
        ("src\\ui\\b.tsx", "Did you mean 'src/ui/b.tsx'?"),
        ("READM.txt", "Did you mean 'README.txt'?"),
        ("Shot 1 PM.png", "It has U+202F"),
        ("src/*.tsx", "takes no glob"),
    ],
)
async def test_a_missing_file_gets_the_nearest_name(call, create, path, said):
    create(dict.fromkeys(NAMES, "x\n"))
    for tool, params in (("read_file", {}), ("grep", {"pattern": "x"})):
        assert said in (await call(tool, path=path, **params)).error


async def test_a_new_file_that_looks_like_an_old_one_is_pointed_out(call, create):
    create({"a\u00a0b.txt": ""})
    assert "U+00A0" in (await call("write_file", path="a b.txt", content="")).output
    assert "beside" not in (await call("write_file", path="a c.txt", content="")).output


@pytest.mark.parametrize(
    ("line", "typed", "odd"),
    [
        ("say('don\u2019t')", "don't", "It has U+2019 RIGHT SINGLE QUOTATION MARK"),
        ("x = '5\u00a0km'", "x = '5 km'", "It has U+00A0"),
        ("user\u200bname = 1", "username", "It has U+200B"),
        ("a - b", "a \u2013 b", "You wrote U+2013"),
    ],
)
async def test_text_that_only_looks_the_same_is_named(call, create, folder, line, typed, odd):
    create({"f": f"first\n{line}\n"})
    missed = (await call("grep", pattern=typed)).output
    assert "Line 2 of f" in missed and odd in missed
    refused = (await call("edit_file", path="f", old_text=typed, new_text="z")).error
    assert "line 2" in refused and odd in refused and line in (folder / "f").read_text()


async def test_grep_finds_both_forms_of_an_accent_and_an_edit_names_the_other(call, create):
    create({"f": f"{APART}\n{JOINED}\n", "g": f"x = '{APART}'"})
    for pattern in (APART, JOINED):
        assert (await call("grep", pattern=pattern, path="f")).output.count("f:") == 2
    assert "U+0301" in (await call("edit_file", path="g", old_text=JOINED, new_text="")).error


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        ("TOTAL", "but for case"),
        ("total(a[0])", r"whose pattern is total\(a\[0\]\)"),
        (r"sum\|total", "a|b"),
        (r"\)\n", "within one line"),
        (JOINED, "not UTF-8, which the pattern cannot match: latin.txt"),
        ("huge", "not searched: large.txt"),
    ],
)
async def test_a_pattern_that_misses_says_why(call, create, monkeypatch, pattern, said):
    monkeypatch.setattr(disk, "MAX_CHECKPOINT_FILE_BYTES", 100)
    create({"f": "total(a[0])\n", "latin.txt": b"caf\xe9", "large.txt": "huge " * 50})
    missed = (await call("grep", pattern=pattern)).output
    assert missed.startswith("No line matches.") and said in missed


@pytest.mark.parametrize("inside", ["", "web"])
async def test_what_git_tracks_is_found_whatever_ignores_it(engine, project, inside):
    tracked = ["web/gen.js", "web/lib/deep/util.js", "web/node_modules/ours/i.js"]
    for name in [*tracked, "web/lib/built.js", "web/node_modules/theirs/i.js"]:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text("oldName()\n")
    (project / ".gitignore").write_text("lib/\ngen.js\n")
    (project / "web/.gitignore").write_text("lib/\ngen.js\n")
    for command in (["init", "-q"], ["add", "-f", *tracked]):
        subprocess.run(["git", *command], cwd=project, check=True)
    step = {"id": "s", "tool": "grep", "params": {"pattern": "oldName"}, "answers": True}
    result = await run_auto(engine, [step], folder=project / inside)
    assert result.output.split() == [
        f"{os.path.relpath(name, inside or '.')}:1:oldName()" for name in tracked
    ]


@pytest.mark.parametrize("filler", ["word é ", "a.b();", "QUJD"])
@pytest.mark.parametrize("pattern", [r"NEEDLE\d", r".*NEEDLE\d.*"])
async def test_each_match_in_a_long_line_is_shown_and_can_be_read_on(call, create, filler, pattern):
    line = filler * 3000 + "NEEDLE1" + filler * 3000 + "NEEDLE2" + filler * 30_000
    create({"min.js": f"\n{line}\n"})
    shown = (await call("grep", pattern=pattern)).output
    assert "NEEDLE1" in shown and "NEEDLE2" in shown and len(shown) < 1000
    for column, piece in re.findall(r"\[cut to column (\d+)\]([^[]*)", shown):
        assert line[int(column) - 1 :].startswith(piece)
    read, column = "", 1
    while column:
        output = (await call("read_file", path="min.js", start_line=2, start_column=column)).output
        part, _, note = output.partition("\n")
        read, column = read + part, int((note and note[:-2].rpartition("=")[2]) or 0)
    assert read == line


@pytest.mark.parametrize("gap", range(138, 154, 3))
async def test_no_match_is_cut_in_two(call, create, gap):
    create({"f": "x " * 300 + "big needle" + "." * gap + "big needle" + " y" * 300})
    assert (await call("grep", pattern="big needle")).output.count("big needle") == 2


async def test_a_line_says_when_it_has_more_matches(call, create):
    create({"f": ("hit " + "x " * 300) * 9})
    assert (await call("grep", pattern="hit")).output.endswith("; it has more matches]")


async def test_a_cut_does_not_split_a_token(call, create):
    token = "T" + "k" * 38 + "N"
    create({"f": f"{token} " * 20 + "hit " + f"{token};" * 20})
    assert "k" not in (await call("grep", pattern="hit")).output.replace(token, "")


@pytest.mark.parametrize("around", [0, 2, 1000])
async def test_the_rest_of_a_long_list_can_be_read(call, create, around):
    create({"f": ("other\n" * 60 + "hit\n") * (600 if around < 50 else 30)})
    found, offset = [], 0
    while offset is not None:
        output = (await call("grep", pattern="hit", context=around, offset=offset)).output
        found += map(int, re.findall(r"f:(\d+):hit", output))
        offset = next(map(int, re.findall(r"offset=(\d+)", output)), None)
    assert found == [61 * n for n in range(1, 601 if around < 50 else 31)]
    assert "only 1 results" in (await call("find_files", pattern="f", offset=5)).output

import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.db import connection
from django.http import QueryDict
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from healing.models import Pattern
from runs import events
from runs.journal.store import write
from runs.models import BriefRevision, Run
from runs.templatetags.xyglue import dollars, duration, exact, prose
from runs.web.editing import path_from, rows_of
from runs.web.live.feeds import RunFeed
from runs.web.presenters import diff
from runs.web.presenters.board import RUNS_A_PAGE, Board
from runs.web.presenters.highlighting import highlighted
from runs.web.presenters.terminal import Terminal
from runs.web.presenters.timeline.events import BASELINE, show
from runs.web.presenters.timeline.nodes import KEPT_CHARACTERS, Root
from runs.web.presenters.timeline.reader import Timeline
from runs.web.presenters.timeline.tree import THINKING
from tests.web.processes import brief_of
from xyglue_apps.learning.models import Template
from xyglue_core.brief.model import Path
from xyglue_core.workspace.workspace import Workspace

COLOURED = "\x1b[1;31mred\x1b[0m\r\n\x1b]0;title\x07plain\x1b(B\x00\r50%\r\né"


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.integers(0, len(COLOURED))))
def test_output_reads_the_same_wherever_it_is_cut(cuts):
    root, edges = Root(), [0, *sorted(cuts), len(COLOURED)]
    root.write("")
    root.take_changes()
    sent = []
    for start, end in pairwise(edges):
        root.write(COLOURED[start:end])
        sent += [piece for change in root.take_changes() for piece in change.pieces]
    assert "".join(text for _, text in sent) == root.children[0].text == "red\nplain\n50%\né"
    assert "".join(text for classes, text in sent if classes == "bold fg-red") == "red"


@pytest.mark.parametrize(
    ("codes", "classes"),
    [
        ("92", "fg-green"),
        ("38;5;196;4", "fg-red under"),
        ("38;2;20;40;250", "fg-blue"),
        ("38:2::250:240:0", "fg-yellow"),
        ("48;5;240", "bg-grey"),
        ("1;31;22;39", ""),
        ("31;", ""),
        ("38;2", "fg-grey"),
    ],
)
def test_any_colour_becomes_one_of_the_themes(codes, classes):
    assert Terminal().feed(f"\x1b[{codes}mtext") == [(classes, "text")]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.sampled_from(["a.py", "a.html", "a.md", "a.yaml", "Makefile", "a.unknown"]),
    st.lists(
        st.tuples(
            st.sampled_from(["added", "removed", "kept", "hunk"]),
            st.text("<>&\"'#`\\\t\r \ufeff\u202eif1", max_size=12),
        )
    ),
)
def test_highlighting_changes_no_text(name, lines):
    shown = [re.sub("</?span[^>]*>", "", html) for html in highlighted(name, lines)]
    assert shown == [exact(text) for _, text in lines]


def test_the_clock_stands_still_while_a_person_is_asked():
    timeline, began = Timeline(Run()), datetime.now(UTC)
    moves = [(0, "executing_workflow"), (2, "waiting_approval"), (900, "executing_workflow")]
    for second, state in [*moves, (903, "completed")]:
        timeline.clock.advance_to(began + timedelta(seconds=second))
        show(events.StateChanged(previous=None, state=state), timeline)
    assert timeline.clock.now("pending") == 5


def test_a_step_that_needed_a_removed_one_needs_what_that_one_did():
    data = brief_of(["a", "b", "c", "d"])["paths"][0]
    data["steps"][3]["needs"] = ["step 3"]
    path = Path.model_validate(data)
    typed = QueryDict("row=0&row=1&row=2&row=3&1.remove=on&2.remove=on&row=new&new.tool=agent")
    steps = path_from(path, rows_of(path.steps, typed))["steps"]
    assert [(s["id"], s["needs"]) for s in steps] == [("step 1", None), ("step 4", ["step 1"])]


def test_a_flood_of_output_keeps_its_end_and_says_so():
    root = Root()
    root.write("start")
    root.take_changes()
    root.write("x" * 3 * KEPT_CHARACTERS + "end")
    [change] = root.take_changes()
    assert change.gap and change.node.is_cut
    assert len(change.node.text) == KEPT_CHARACTERS and change.node.text.endswith("end")


def test_a_feed_sends_exactly_what_follows_any_place(db):
    run = Run.objects.create(goal="Count", revision=1)
    BriefRevision.objects.create(run=run, revision=1, content=brief_of(["true"]))
    lines = [events.Output(of="step", path="A", name="step 1", text=f"{n} ") for n in range(1200)]
    write(run, [events.PathStarted(path="A"), *lines])
    for after in (2, 700, run.last_seq):
        feed, sent = RunFeed(run.pk, after), ""
        while feed.is_behind:
            sent += "".join(text for p in feed.next()["patches"] for _, text in p["pieces"])
        assert sent.split() == [str(n) for n in range(after - 1, 1200)]


def test_an_event_of_a_type_nobody_registered_is_named_on_its_step():
    timeline = Timeline(Run())
    step = timeline.row("A", "step", "build")
    show(SimpleNamespace(type="weather_changed", path="A", step="build"), timeline)
    assert [note.text for note in step.children] == ["Weather changed"]


def test_thinking_again_gets_a_group_of_its_own_under_the_agents_names():
    timeline = Timeline(Run())
    thought = [events.ThinkingStarted(role="scout", name="Ranger"), events.BriefReady(revision=1)]
    for event in [*thought, events.RethinkAsked(revision=2, by="the API"), thought[0]]:
        show(event, timeline)
    first, _, second = timeline.root.children
    assert (first.mark, second.mark) == ("passed", "running")
    assert second.children[0].title == "Ranger"


def test_the_board_pages_and_keeps_its_filter(db):
    Run.objects.bulk_create(Run(goal="x", status="failed") for _ in range(RUNS_A_PAGE + 1))
    Run.objects.create(goal="x", status="success")
    first = Board({"page": "nonsense", "show": "failed"})
    assert first.has_older and first.older == "show=failed&page=2"
    second = Board(QueryDict(first.older))
    assert (len(second.entries), second.has_older) == (1, False)


def test_the_home_page_lists_all_that_waits_in_the_same_number_of_queries(admin_client):
    def queries_with(more):
        waiting = {"status": "pending", "waiting_for": {"kind": "brief", "id": "1"}}
        Run.objects.bulk_create(Run(goal="x", **waiting) for _ in range(more))
        for key in (uuid4().hex for _ in range(more)):
            Pattern.objects.create(key=key, name="Fix it", fix={}, status="pending")
            proven = {"status": "needs_review", "streak": 3}
            Template.objects.create(goal="Do it again", fingerprint=key, brief={}, **proven)
        with CaptureQueriesContext(connection) as queries:
            page = admin_client.get("/", headers={"host": "localhost"}).text
        return len(queries), page

    (few, _), (many, page) = queries_with(1), queries_with(39)
    assert few == many
    assert page.count("Pattern to review") == page.count("Template to review") == 40
    assert page.count('id="waiting-') == 40 + 1


def test_a_diff_gives_each_file_its_own_numbered_lines(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    folder.mkdir()
    before = {"a link": "was a file\n", "gone": "-- x\n", "kept": "1\n2\n3\n", "old": "same\n" * 9}
    for name, text in {**before, "a script": "true\n", "é.sh": "false\n"}.items():
        (folder / name).write_text(text)
    workspace = Workspace(tmp_path / "workspace")
    workspace.capture(folder)
    copy = workspace.fresh_copy("A")
    for name in ("a link", "gone"):
        (copy.path / name).unlink()
    (copy.path / "a link").symlink_to("kept")
    (copy.path / "old").rename(copy.path / "new")
    (copy.path / "kept").write_text("1\ntwo\n3\n")
    (copy.path / 'é "q"').write_text("diff --git a/x b/x\n" * 9)
    (copy.path / "image").write_bytes(b"\0\1")
    for name in ("new", "a script", "é.sh"):
        (copy.path / name).chmod(0o755)
    tree = copy.checkpoint()
    monkeypatch.setattr(diff, "MOST_LINES_A_FILE", 6)
    files = {f.name: f for f in diff.Diff(workspace.changes(tree), workspace.diff(tree)).files}
    assert files["kept"].lines[1:] == [
        ("kept", "1", 1, 1),
        ("removed", "2", 2, ""),
        ("added", "two", "", 2),
        ("kept", "3", 3, 3),
    ]
    assert files["gone"].lines[1] == ("removed", "-- x", 1, "")
    assert {"was a file", "kept"} <= {line.text for line in files["a link"].lines}
    assert (len(files['é "q"'].lines), files['é "q"'].unshown_lines) == (6, 4)
    assert (files["new"].old_name, files["image"].lines) == ("old", [])
    executable = {name for name, file in files.items() if file.mode == "now executable"}
    assert executable == {"new", "a script", "é.sh"}


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (exact("a\u202eb<i>"), "a<mark>U+202E</mark>b&lt;i&gt;"),
        (prose("Run `a <b>`"), "Run <code>a &lt;b&gt;</code>"),
        (prose("\x1b[31mred\x1b[0m\x1b[2J"), "red<mark>U+001B</mark>[2J"),
        (dollars(None), "cost unknown"),
        (dollars(0.0012), "$0.0012"),
        (duration(0.9996), "1.0 s"),
        (duration(119.7), "2 min 0 s"),
    ],
)
def test_values_are_shown_plainly(shown, expected):
    assert shown == expected


def test_a_blind_proof_thinks_and_then_runs_the_old_code_beside_the_new():
    timeline = Timeline(Run(is_proof=True))
    groups = [timeline.group(name) for name in (THINKING, BASELINE, "A")]
    assert [(group.title, group.mark) for group in groups] == [
        ("Thinking", "passed"),
        ("On the old code", "running"),
        ("On the new code", "running"),
    ]

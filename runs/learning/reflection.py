"""What a finished run proposes to remember. It is read from the journal, with no model."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from runs.journal.history import RunHistory
from runs.journal.reading import events_of
from runs.lifecycle import Status
from runs.models import Run
from thinking.language.general_rules import general_rules_in
from thinking.recalling import KEEP_TO
from xyglue_apps.learning.memory.entries import SCOUT, MemoryScope, propose
from xyglue_core.brief.model import Brief
from xyglue_core.errors import InputError
from xyglue_core.quotations import own_words
from xyglue_core.redaction import Redactor

_MOST_A_RUN = 5
_HERE = re.compile(r"\b(?:here|this (?:project|repo|repository|folder|codebase))\b", re.IGNORECASE)

# The text, where it would be kept, and the grounds for it.
Lesson = tuple[str, MemoryScope, str]


def reflect_on(run: Run, brief: Brief) -> None:
    known = {entry.text.casefold().rstrip(".!") for entry in brief.recalled}
    lessons = (
        lesson
        for lesson in (*_said(run, brief), *_seen(run, brief))
        if lesson[0].casefold().rstrip(".!") not in known and not Redactor.holds_marker(lesson[0])
    )
    for text, place, reason in islice(lessons, _MOST_A_RUN):
        # One that is too long to be an entry is simply not proposed.
        with suppress(InputError):
            propose(text, place, by="reflection", reason=reason, source_run=run.pk)


def _said(run: Run, brief: Brief) -> Iterator[Lesson]:
    """What the person told this run, which they may not want to repeat."""
    for rule in general_rules_in(own_words(run.goal)):
        yield rule, _place_of(rule, run), "The goal said so."
    if brief.revision == 1:
        return
    here = MemoryScope("agent", SCOUT, run.folder)
    if rethink := RunHistory(events_of(run.pk, without=["output", "message_added"])).rethink:
        for rule in general_rules_in("\n".join(rethink.remarks)):
            yield rule, _place_of(rule, run), "A remark on the Brief said so."
        for settled in rethink.settled:
            if settled.kind == "physics":
                yield KEEP_TO + settled.name, here, "It was marked as physics in the Brief."
    first = Brief.model_validate(run.briefs.order_by("revision")[0].content)
    for pattern in brief.protect if run.folder and not rethink else ():
        if pattern not in first.protect and not pattern.startswith("!"):
            yield f"Leave {pattern} unchanged", here, "It was protected by an edit of the Brief."


def _seen(run: Run, brief: Brief) -> Iterator[Lesson]:
    """A habit that the verified path kept, where the path that broke it failed or was declined."""
    if not run.verified:
        return
    here, won = MemoryScope("agent", SCOUT, run.folder), brief.path(run.path_used)
    judged = [a.path for a in run.attempts.all() if a.status == Status.FAILED and a.verdict]
    others = {letter: f"Path {letter} broke it and failed its checks" for letter in judged}
    advised = brief.recommended_path
    chose = bool(run.approved_by) and not run.options.get("compare")
    if advised and chose and run.first_path == won.id != advised:
        others[advised] = f"The recommended path {advised} broke it and was not chosen"
    for letter, what in others.items():
        habits = [habit for habit in brief.path(letter).breaks if habit not in won.breaks]
        for habit in habits[:2]:
            yield KEEP_TO + habit, here, f"{what}. Path {won.id} kept it and was verified."


def _place_of(rule: str, run: Run) -> MemoryScope:
    return MemoryScope("profile", "", run.folder if _HERE.search(rule) else "")

"""What a person has asked of a run's Brief, revision by revision."""

from collections.abc import Iterable, Sequence

from runs.events import Event, OwnParts, RethinkAsked
from runs.journal.history import RunHistory
from runs.journal.reading import event_of
from runs.models import Run
from runs.options import RunOptions
from xyglue_core.brief.model import Brief, Check
from xyglue_core.errors import StateError
from xyglue_core.models.messages import digest_of


def revision_events(run: Run) -> list[Event]:
    types = ["rethink_asked", "brief_edited", "brief_ready"]
    return [event_of(record) for record in run.events.filter(type__in=types).order_by("seq")]


def revision_of(run: Run, revision: int) -> Brief:
    if stored := run.briefs.filter(revision=revision).first():
        return Brief.model_validate(stored.content)
    raise StateError(f"The Brief of run {run} has no revision {revision}.")


def asked_so_far(run: Run, brief: Brief) -> RethinkAsked:
    """All that the next thinking must keep to, with the edits that led to `brief`."""
    first = min(run.briefs.values_list("revision", flat=True))
    asked = RunHistory(revision_events(run)).rethink or RethinkAsked(revision=first, by="")
    # Thinking that was cancelled, or that failed, left no revision.
    thought = revision_of(run, asked.revision) if asked.revision <= brief.revision else brief
    options = RunOptions.model_validate(run.options)
    own = asked.own or OwnParts(checks=_digests(options.checks), protect=options.protect)
    added = [check for check in brief.checks if check not in thought.checks]
    removed = [check for check in thought.checks if check not in brief.checks]
    released = [line for line in thought.protect if line not in brief.protect]
    own = OwnParts(
        checks=_digests([*added, *checks_among(brief.checks, own.checks)]),
        protect=[p for p in brief.protect if p in own.protect or p not in thought.protect],
        removed_checks=[*own.removed_checks, *_digests(removed)],
        removed_protect=[*own.removed_protect, *released],
        had_steps=brief.paths != thought.paths,
    )
    return asked.model_copy(update={"own": own})


def checks_among(checks: Iterable[Check], digests: Sequence[str]) -> list[Check]:
    return [check for check in checks if check_digest(check) in digests]


def check_digest(check: Check) -> str:
    """Equal for checks that run the same thing."""
    return digest_of(check.run.strip(), *(part for f in sorted(check.files.items()) for part in f))


def _digests(checks: Iterable[Check]) -> list[str]:
    return list(dict.fromkeys(map(check_digest, checks)))

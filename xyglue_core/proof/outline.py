"""A proof in reading order. The terminal, the page, Markdown and a model's prompt all follow it."""

from collections.abc import Iterator
from dataclasses import dataclass

from xyglue_core.prompt_text import fenced
from xyglue_core.proof.model import Proof
from xyglue_core.proof.wording import counted

UNNEEDED = "Nothing failed when each was taken back, so only reading can vouch for them."

_ON_THE_NEW_CODE, _ON_THE_OLD_CODE = "On the new code", "On the old code"
# Each list of tests: its heading, what it means, its tone, and what its output shows.
_LISTS = (
    ("regressed", "Broken", "Passed before or is new, and fails.", "bad", _ON_THE_NEW_CODE),
    ("rewritten", "Rewritten", "Passes only as the change rewrote it.", "warn", "As it was"),
    ("lost", "Lost", "Ran before, and is now gone or skipped.", "warn", ""),
    ("fixed", "Fixed", "Failed before, and passes as it was written.", "good", _ON_THE_OLD_CODE),
    ("added", "Added", "New or extended, and fails on the old code.", "good", _ON_THE_OLD_CODE),
    ("flaky", "Flaky", "Passes and fails on the same code, so it counts neither way.", "quiet", ""),
    (
        "already_failing",
        "Already failing",
        "Can show nothing of the change.",
        "quiet",
        "Its error",
    ),
    ("skipped", "Skipped", "Did not run, so it can show nothing.", "quiet", ""),
)
_STATUSES = {"timed_out": "timed out", "no_runner": "could not start", "not_run": "not run"}


@dataclass(frozen=True)
class Item:
    """Tests that failed alike, with what they printed."""

    names: list[str]
    output: str = ""


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    meaning: str
    tone: str
    caption: str
    items: list[Item]

    @property
    def count(self) -> int:
        return sum(len(item.names) for item in self.items)


def status_in_words(status: str) -> str:
    return _STATUSES.get(status, status)


def sections_of(proof: Proof) -> list[Section]:
    """What makes the checks fail, and then each list that is not empty."""
    regressed = set(proof.tests.regressed)
    failing = [name for name in proof.failing if name not in regressed]
    items = _items(proof, failing)
    sections = [
        Section("failing", "Failing", "Keeps a check from passing.", "bad", _ON_THE_NEW_CODE, items)
    ]
    missed = [Item([c.name], c.output) for c in proof.held_out if not (c.passed or proof.protected)]
    meaning = "A check that no path was shown, and that fails."
    sections.append(Section("held_out", "Held out", meaning, "bad", _ON_THE_NEW_CODE, missed))
    for key, title, meaning, tone, caption in _LISTS:
        names = [name for name in proof.tests[key] if name in regressed or name not in failing]
        items = _items(proof, names, with_output=bool(caption))
        sections.append(Section(key, title, meaning, tone, caption, items))
    return [section for section in sections if section.items]


def _items(proof: Proof, names: list[str], with_output: bool = True) -> list[Item]:
    items, left = [], dict.fromkeys(names)
    for failure in proof.failures if with_output else ():
        if own := [name for name in failure.names if name in left]:
            items.append(Item(own, failure.output))
            left = {name: None for name in left if name not in set(own)}
    return [*items, Item(list(left))] if left else items


def for_a_model(proof: Proof) -> str:
    """What is wrong with the work, exactly, but for what held-out checks found."""
    return "\n\n".join(_for_a_model(proof))


def _for_a_model(proof: Proof) -> Iterator[str]:
    yield f"The work as it stands is graded {proof.grade}. {' '.join(proof.reasons)}"
    held_out = {check.name for check in proof.held_out}
    if checks := [check for check in proof.checks if check.name not in held_out]:
        yield "\n".join(f"{check.name}: {status_in_words(check.after)}" for check in checks)
    if proof.passing:
        yield f"{counted(proof.passing, 'test')} ran and passed."
    for section in sections_of(proof.model_copy(update={"held_out": []})):
        if section.tone in ("bad", "warn") or section.key == "already_failing":
            is_the_works = section.tone != "quiet"
            yield f"{section.title}{'' if is_the_works else ', and not by this work'}:"
            for item in section.items:
                more = f"\n- and {len(item.names) - 50} more" if len(item.names) > 50 else ""
                names = "\n".join(f"- {name}" for name in item.names[:50]) + more
                yield f"{names}\n{fenced(item.output) if is_the_works else ''}".rstrip()

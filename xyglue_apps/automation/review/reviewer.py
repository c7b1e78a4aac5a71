"""Has an agent read each part of a change, with tools that can only read."""

import asyncio
import tempfile
from collections.abc import Sequence
from contextlib import aclosing, suppress
from pathlib import Path

from runs.redaction import redactor_for
from runs.run_object import UsageTotal
from xyglue_apps.automation.review.change import ReviewedChange
from xyglue_apps.automation.review.findings import SEVERITIES, Opinion, Review, ReviewFinding
from xyglue_apps.automation.review.reading import PART_BYTES, SECRET_FILE, DiffPart, divide, lay_out
from xyglue_core.agents.budget import Budget, BudgetSpent
from xyglue_core.agents.prompts import prompt
from xyglue_core.agents.sessions.agent import BaseAgent
from xyglue_core.agents.sessions.events import Subscriber, listening
from xyglue_core.agents.sessions.store import SessionKey
from xyglue_core.agents.sessions.turn import open_turn
from xyglue_core.agents.structured import NoAnswer
from xyglue_core.config import EngineConfig
from xyglue_core.errors import InputError
from xyglue_core.models.connection import connect
from xyglue_core.models.provider import ProviderError
from xyglue_core.models.selection import HOW_TO_CONNECT, resolve_models
from xyglue_core.prompt_text import clip, sections
from xyglue_core.text import decode
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.git import GitError

_READING_TOOLS = ("read_file", "list_dir", "find_files", "grep")
_TURNS_FOR_A_PART = 20


async def review_change(
    change: ReviewedChange,
    config: EngineConfig,
    *,
    exclude: Sequence[str] = (),
    subscribers: Sequence[Subscriber] = (),
) -> Review:
    """A model that fails, or a budget that runs out, leaves the review incomplete."""
    models = resolve_models(config.model, api_key=config.api_key)
    if not models:
        raise InputError(f"A review needs a model, and none is connected. {HOW_TO_CONNECT}")
    redactor = redactor_for(change.folder, config)
    size = await _part_size(models, config)
    reading = await asyncio.to_thread(divide, change, size, exclude, redactor)
    budget = Budget(config.max_turns, config.budget, config.max_seconds)
    opinions, unread = [], dict(reading.unread)
    with tempfile.TemporaryDirectory(prefix="xyglue-review-") as folder:
        if reading.parts:
            await asyncio.to_thread(lay_out, change, Path(folder), redactor)
        agent = _reviewer(Path(folder), config)
        stopped = ""
        for number, part in enumerate(reading.parts, 1):
            why = stopped
            try:
                if not stopped:
                    place = f"part {number} of {len(reading.parts)}"
                    opening = redactor.text(_opening(change, part, place, size))
                    opinions.append(await _ask(agent, place, opening, budget, subscribers))
            except NoAnswer as error:
                why = str(error)
            except (BudgetSpent, ProviderError) as error:
                why = stopped = str(error)
            unread |= dict.fromkeys(part.files if why else (), why)

    found = [*_committed_secrets(change, reading.passed_over)]
    found += [finding for opinion in opinions for finding in opinion.findings]
    distinct = {(f.severity, f.path, f.line, f.title): f for f in found}.values()
    review = Review(
        subject=printable(change.subject),
        summary=" ".join(dict.fromkeys(opinion.summary for opinion in opinions)),
        findings=sorted(
            distinct, key=lambda f: (SEVERITIES.index(f.severity), f.path, f.line or 0)
        ),
        files_read=len({name for part in reading.parts for name in part.files} - unread.keys()),
        unread=unread,
        passed_over=reading.passed_over,
        usage=UsageTotal.model_validate(budget.spent.model_dump()),
    )
    return Review.model_validate(redactor.value(review.model_dump()))


def _reviewer(folder: Path, config: EngineConfig) -> BaseAgent:
    return BaseAgent(
        tools=_READING_TOOLS,
        folder=folder,
        name="reviewer",
        instructions=prompt("reviewer", "xyglue_apps.automation.review"),
        # The change must not be able to instruct its own reviewer.
        guidance=False,
        config=config,
        sandbox="off",
    )


async def _ask(
    agent: BaseAgent, place: str, opening: str, budget: Budget, subscribers: Sequence[Subscriber]
) -> Opinion:
    async with (
        listening(subscribers) as audience,
        open_turn(agent, agent.store, SessionKey(agent.name, place), budget, audience) as turn,
    ):
        _, opinion = await turn.answer(opening, Opinion, _TURNS_FOR_A_PART)
    assert isinstance(opinion, Opinion)
    return opinion


async def _part_size(models: list[str], config: EngineConfig) -> int:
    """A byte for each token of a small context leaves two thirds of it for opening files."""
    provider = connect(models, api_key=config.api_key, context_tokens=config.context_tokens)
    async with aclosing(provider):
        return max(min(PART_BYTES, await provider.context_size() or PART_BYTES), 1000)


def _opening(change: ReviewedChange, part: DiffPart, place: str, size: int) -> str:
    conventions = ""
    with suppress(GitError):
        written = change.store.git("cat-file", "blob", f"{change.before}:AGENTS.md")
        conventions = decode(written)
    names = "\n".join(printable(file.path) for file in change.files)
    return sections(
        ("The project's conventions, from before the change", clip(conventions, size // 8)),
        ("Its stated purpose", clip(change.purpose, size // 10)),
        ("Every file that it changes", clip(names, size // 10)),
        (f"The diff, {place}. Review only this part", part.text),
    )


def _committed_secrets(change: ReviewedChange, passed_over: dict[str, str]) -> list[ReviewFinding]:
    return [
        ReviewFinding(
            severity="medium",
            path=name,
            line=None,
            title="A file that usually holds secrets is part of the change.",
            detail="Its content was not sent to the model, so nobody has reviewed it.",
            fix="If it holds a credential, replace that, and keep the file out of the repository.",
        )
        for file in change.files
        if passed_over.get(name := printable(file.path)) == SECRET_FILE and not file.deleted
    ]

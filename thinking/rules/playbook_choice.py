"""Choosing the playbook for a goal, and picking it up again from a Survey."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from thinking.agents import DECLINED, PlaybookMatch, Request, Survey
from thinking.language.technologies import Demand, demands_in
from thinking.language.words import Declined, words_of
from thinking.playbooks.library import Library, Playbook, load_library, shown
from thinking.recalling import Recalled
from thinking.rules.memory_filter import demands_for, filter_by_memory
from xyglue_core.project.facts import Project
from xyglue_core.project.folder import Folder

if TYPE_CHECKING:
    from thinking.playbooks.rendering import PlaybookRenderer


@dataclass(frozen=True)
class PlaybookChoice:
    match: PlaybookMatch | None = None
    renderer: "PlaybookRenderer | None" = None
    notes: list[str] = field(default_factory=list)


def choose_playbook(
    request: Request,
    folder: Folder,
    project: Project,
    demands: Sequence[Demand],
    recalled: Sequence[Recalled],
) -> PlaybookChoice:
    """The first playbook that takes the whole goal, or why those that came close declined."""
    library = _library(request)
    refusals = []
    for name, playbook in library.playbooks.items():
        try:
            match = playbook.matcher.match(request.own_words, folder)
            if match is None:
                continue
            renderer = _renderer(
                playbook, match, request, project, demands_of(match, demands), recalled
            )
            if reason := renderer.refusal():
                raise Declined(reason.strip().rstrip("."))
            slips = [f'"{slip}" was read as "{word}".' for slip, word in match.slips.items()]
            notes = [
                *_origin(playbook),
                *slips,
                *renderer.notes(),
                *filter_by_memory(renderer, recalled).notes,
            ]
            return PlaybookChoice(match, renderer, [*library.problems, *notes])
        except Declined as reason:
            refusals.append(f"The playbook {name} {DECLINED} {reason}.")
    return PlaybookChoice(notes=[*library.problems, *refusals])


def demands_of(match: PlaybookMatch | None, in_the_goal: Sequence[Demand]) -> list[Demand]:
    """In "upgrade everything except Django", Django is a package and no demand."""
    return demands_in(words_of(match.reading)) if match and match.reading else list(in_the_goal)


def renderer_for(request: Request, survey: Survey) -> "PlaybookRenderer | None":
    if survey.playbook is None:
        return None
    playbook = _library(request).named(survey.playbook.name)
    return _renderer(
        playbook, survey.playbook, request, survey.project, survey.demands, survey.recalled
    )


def _library(request: Request) -> Library:
    return load_library(request.playbook_folders, request.folder, request.trust)


def _origin(playbook: Playbook) -> list[str]:
    if playbook.source != "project":
        return []
    file = shown(playbook.file, playbook.file)
    return [f"The playbook {playbook.name} is this project's own, which you trusted: {file}"]


def _renderer(
    playbook: Playbook,
    match: PlaybookMatch,
    request: Request,
    project: Project,
    demands: Sequence[Demand],
    recalled: Sequence[Recalled],
) -> "PlaybookRenderer":
    # Jinja loads only once a playbook has matched.
    from thinking.playbooks.rendering import PlaybookRenderer

    remembered = demands_for(playbook.spec.goal, recalled)
    return PlaybookRenderer(playbook, match, request, project, [*demands, *remembered])

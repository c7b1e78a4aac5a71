"""Choosing the playbook for a goal, and picking it up again from a Survey."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from thinking.agents import DECLINED, Match, Request, Survey
from thinking.language.technologies import Demand, demands_in
from thinking.language.words import Declined, words_of
from thinking.playbooks.library import Library, Playbook, load_library, shown
from thinking.recalling import Recalled
from thinking.rules.holding import demands_for, hold
from xyglue_core.project.facts import Project
from xyglue_core.project.folder import Folder

if TYPE_CHECKING:
    from thinking.playbooks.play import Play


@dataclass(frozen=True)
class Choice:
    match: Match | None = None
    play: "Play | None" = None
    notes: list[str] = field(default_factory=list)


def choose_playbook(
    request: Request,
    folder: Folder,
    project: Project,
    demands: Sequence[Demand],
    recalled: Sequence[Recalled],
) -> Choice:
    """The first playbook that takes the whole goal, or why those that came close declined."""
    library = _library(request)
    refusals = []
    for name, playbook in library.playbooks.items():
        try:
            match = playbook.matcher.match(request.own_words, folder)
            if match is None:
                continue
            play = _play(playbook, match, request, project, demands_of(match, demands), recalled)
            if reason := play.refusal():
                raise Declined(reason.strip().rstrip("."))
            slips = [f'"{slip}" was read as "{word}".' for slip, word in match.slips.items()]
            notes = [*_origin(playbook), *slips, *play.notes(), *hold(play, recalled).notes]
            return Choice(match, play, [*library.problems, *notes])
        except Declined as reason:
            refusals.append(f"The playbook {name} {DECLINED} {reason}.")
    return Choice(notes=[*library.problems, *refusals])


def demands_of(match: Match | None, in_the_goal: Sequence[Demand]) -> list[Demand]:
    """In "upgrade everything except Django", Django is a package and no demand."""
    return demands_in(words_of(match.reading)) if match and match.reading else list(in_the_goal)


def play_of(request: Request, survey: Survey) -> "Play | None":
    if survey.playbook is None:
        return None
    playbook = _library(request).named(survey.playbook.name)
    return _play(
        playbook, survey.playbook, request, survey.project, survey.demands, survey.recalled
    )


def _library(request: Request) -> Library:
    return load_library(request.playbook_folders, request.folder, request.trust)


def _origin(playbook: Playbook) -> list[str]:
    if playbook.source != "project":
        return []
    file = shown(playbook.file, playbook.file)
    return [f"The playbook {playbook.name} is this project's own, which you trusted: {file}"]


def _play(
    playbook: Playbook,
    match: Match,
    request: Request,
    project: Project,
    demands: Sequence[Demand],
    recalled: Sequence[Recalled],
) -> "Play":
    from thinking.playbooks.play import Play  # Jinja loads only once a playbook has matched

    remembered = demands_for(playbook.spec.goal, recalled)
    return Play(playbook, match, request, project, [*demands, *remembered])

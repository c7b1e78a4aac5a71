"""What a Brief gains that was not thought out in this run: its memory, suite and warnings."""

from thinking.agents import Request, suite_for
from thinking.language.technologies import demands_in
from thinking.language.words import words_of
from thinking.recalling import Recalled, recall, with_physics
from thinking.warnings import warnings, with_warnings
from xyglue_core.brief.model import Brief
from xyglue_core.project.folder import Folder
from xyglue_core.project.stacks import read_project


def recalled_for(request: Request) -> tuple[list[Recalled], list[str]]:
    """What the Scout would recall, and its notes, for a Brief that it does not write."""
    return recall(request.memory, demands_in(words_of(request.own_words)))


def from_a_file(request: Request, brief: Brief) -> Brief:
    """The Brief from a file. Whichever template it names, none supplied it to this run."""
    recalled, notes = recalled_for(request)
    kept = []
    for each in recalled:
        if broken := [path.id for path in brief.paths if each.is_broken_by(path)]:
            said = f'memory {each.entry.id}, "{each.entry.text}"'
            notes.append(f"The file's path {' and '.join(broken)} seems to break {said}")
        else:
            kept.append(each)
    # An exported Brief carries what its own run recalled, which may be none of this run's.
    stale = {entry.text for entry in brief.recalled}
    own = [constraint for constraint in brief.constraints if constraint.name not in stale]
    anew = {
        "template": None,
        "not_reproduced": None,
        "paths": [path.without_its_record() for path in brief.paths],
        "recalled": [each.entry for each in kept],
        "constraints": with_physics(kept, own),
        "notes": [*brief.notes, *notes],
    }
    return with_suite_and_warnings(request, brief.model_copy(update=anew))


def with_suite_and_warnings(request: Request, brief: Brief, replayed: str | None = None) -> Brief:
    """Adds those that a thought-out Brief would have. A replayed path needs no model."""
    paths = [] if request.has_model else [p for p in brief.paths if p.id != replayed]
    project = read_project(Folder(request.folder))
    suite = suite_for(request, brief.suite, project)
    notes = with_warnings(brief.notes, list(warnings(paths, brief.checks, suite)))
    return brief.model_copy(update={"suite": suite, "notes": notes})

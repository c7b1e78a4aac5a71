"""What makes a Brief this user's own: their stack, their nouns and their files."""

import re
from collections.abc import Sequence

from thinking.domains import Domain, domain_named
from thinking.language.nouns import nouns_in
from thinking.language.technologies import Demand
from thinking.language.words import stem_of
from xyglue_core.project.facts import Project
from xyglue_core.project.folder import Folder
from xyglue_core.project.manifests import known_frameworks

MOST_FILES = 3
_ON_NODE = {"JavaScript", "TypeScript", "Node.js", "Jest", "Vitest"}
_NOT_SOURCE = re.compile(r"\.(png|jpe?g|gif|svg|ico|pyc|lock|map|woff2?|[pm]o)$|^(dist|build)/")
# Nearly every project has files of these names, whatever the goal.
_COMMONPLACE = {"test", "app", "cod", "fil", "project", "src", "main", "index", "py", "js", "ts"}


def suited_domain(name: str, project: Project, demands: Sequence[Demand]) -> Domain:
    """The domain in terms of what the goal demands, or else of what the folder holds."""
    wanted = [demand for demand in demands if demand.wanted]
    avoided = [demand.name for demand in demands if not demand.wanted]
    asked = [demand.name for demand in wanted if demand.kind != "language"]
    languages = [demand.name for demand in wanted if demand.kind == "language"]
    languages += ["Node" for demand in wanted if demand.name in _ON_NODE]
    frameworks = known_frameworks() if asked or project.stacks else {}
    languages += [language for language, known in frameworks.items() if known.keys() & {*asked}]
    stacks = [stack for stack in project.stacks if not languages or stack.language in languages]
    present = [framework for stack in stacks for framework in stack.frameworks]
    stack = [*asked, *present, *languages, *(stack.language for stack in stacks)]
    return domain_named(name).suited_to([each for each in stack if each not in avoided], avoided)


def subject_of(goal: str) -> str:
    """Such as `"CSV importer" and "empty rows"`, or nothing."""
    return listing([f'"{noun}"' for noun in nouns_in(goal)])


def files_named(goal: str, folder: Folder) -> list[str]:
    """The files whose names share the most words with the things that the goal names."""
    nouns = " ".join(nouns_in(goal))
    wanted = _name_parts(nouns) - _COMMONPLACE
    ranked = []
    for path in folder.files if wanted else ():
        lowered = path.lower()
        if not any(stem[:-1] in lowered for stem in wanted) or _NOT_SOURCE.search(lowered):
            continue
        place, _, name = path.rpartition("/")
        own = _name_parts(name.partition(".")[0])
        # Half of the name must match, or "user" would bring up every user_something.
        if path.isprintable() and (shared := own & wanted) and len(shared) * 2 >= len(own):
            aside = bool(re.search(r"test|spec|docs?/|examples?/", lowered))
            score = len(shared | _name_parts(place) & wanted)
            ranked.append((name not in nouns.split() and path not in nouns, aside, -score, path))
    return [path for *_, path in sorted(ranked)[:MOST_FILES]]


def listing(items: Sequence[str]) -> str:
    *others, last = items or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _name_parts(text: str) -> set[str]:
    parts = re.findall(r"[^\W_]{2,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return set(map(stem_of, parts))

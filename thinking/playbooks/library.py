"""Finding and loading playbooks: the user's, the built-in ones, then a trusted project's."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Literal

import yaml
from pydantic import ValidationError

from thinking.playbooks.format import GoalSpec, PlaybookFile
from thinking.playbooks.matching import Matcher
from xyglue_core.errors import InputError, describe_invalid
from xyglue_core.limits import MAX_BRIEF_BYTES
from xyglue_core.trust.record import PLAYBOOKS, SUBJECTS, Trust, contents_of
from xyglue_core.yaml_files import TEXT_TAG, parse_yaml

BUILT_IN = Path(__file__).parent / "builtin"
Origin = Literal["playbook", "user", "project"]
# Up to the first top-level key after `goal`.
_HEAD = re.compile(rb".*?^goal:.*?(?=^\w)", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Playbook:
    file: Path
    source: Origin
    name: str
    matcher: Matcher
    content: bytes = field(repr=False)

    @cached_property
    def spec(self) -> PlaybookFile:
        return _spec(self.file, self.content)


@dataclass(frozen=True)
class Library:
    playbooks: dict[str, Playbook]
    # One broken file must not stop every other goal, so it is reported and passed over.
    problems: list[str]

    def named(self, name: str) -> Playbook:
        if name not in self.playbooks:
            raise InputError(" ".join([f"The playbook {name} is gone.", *self.problems]))
        return self.playbooks[name]


def load_library(
    folders: Sequence[Path], project: Path | None = None, trust: Trust | None = None
) -> Library:
    """`project` is the folder that a run reads, and `trust` the record of the one it stands for."""
    library = Library({}, [])
    _add(library, (file for folder in folders for file in _files_in(folder)), "user")
    for playbook in _built_in():
        library.playbooks.setdefault(playbook.name, playbook)
    if project:
        try:
            _add(library, _trusted_files(project, trust), "project")
        except InputError as error:
            library.problems.append(f"This project's own playbooks were not used. {error}")
    return library


def load_playbook(file: Path, source: Origin) -> Playbook:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BRIEF_BYTES + 1)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    if len(content) > MAX_BRIEF_BYTES:
        raise InputError(f"{file} is over the limit of {MAX_BRIEF_BYTES // 2**20} MB.")
    spec = _spec(file, content)
    return Playbook(file, source, spec.name, _matcher(file, content), content)


def shown(text: object, file: Path) -> str:
    """A message about a project's playbook, with the path that the user knows it by."""
    copy = str(file).rpartition(SUBJECTS[PLAYBOOKS])[0]
    return str(text).replace(copy, "")


def _add(library: Library, files: Iterable[Path], source: Origin) -> None:
    for file in files:
        try:
            playbook = load_playbook(file, source)
            first = library.playbooks.setdefault(playbook.name, playbook)
            if first is not playbook:
                other = f"the built-in {first.name}" if first.source == "playbook" else first.file
                raise InputError(f"{file} has the name of {other}.")
        except InputError as error:
            why = shown(error, file) if source == "project" else error
            library.problems.append(f"A playbook was passed over. {why}")


def _trusted_files(project: Path, trust: Trust | None) -> list[Path]:
    """Nothing in an untrusted file is parsed, and not even its name reaches the Brief."""
    place = SUBJECTS[PLAYBOOKS]
    contents = contents_of(project, PLAYBOOKS)
    found = _files_in(project / place) if contents else []
    files = [file for file in found if file.relative_to(project).as_posix() in contents]
    status = trust.status(PLAYBOOKS, contents) if trust and files else "unknown"
    if files and status != "trusted":
        why = "has changed since you trusted it" if status == "changed" else "is not trusted"
        command = trust.command if trust else "xyglue trust FOLDER"
        raise InputError(f"{place} {why}. Read what is there, and to use it run: {command}")
    return files


@lru_cache(maxsize=128)
def _spec(file: Path, content: bytes) -> PlaybookFile:
    try:
        return PlaybookFile.model_validate(parse_yaml(content, str(file), _phrases_are_text))
    except ValidationError as error:
        raise InputError(f"{file}: {describe_invalid(error)}") from None


def _phrases_are_text(root: yaml.Node) -> None:
    """In the lists under `goal`, "on" and "no" are words, not truth values."""
    sections = root.value if isinstance(root, yaml.MappingNode) else []
    waiting = [value for key, value in sections if str(key.value).strip().lower() == "goal"]
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.MappingNode):
            waiting += (value for _, value in node.value)
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                item.tag = TEXT_TAG if isinstance(item, yaml.ScalarNode) else item.tag
            waiting += node.value


@lru_cache(maxsize=128)
def _matcher(file: Path, content: bytes) -> Matcher:
    spec = _spec(file, content)
    return Matcher(spec.name, spec.goal)


@cache
def _built_in() -> list[Playbook]:
    """These are tested, so only the head of each is read until one takes a goal."""
    playbooks = []
    for file in _files_in(BUILT_IN):
        content = file.read_bytes()
        head = _HEAD.match(content)
        data = parse_yaml(head[0] if head else content, str(file), _phrases_are_text)
        matcher = Matcher(data["name"], GoalSpec.model_validate(data["goal"]))
        playbooks.append(Playbook(file, "playbook", data["name"], matcher, content))
    return playbooks


def _files_in(folder: Path) -> list[Path]:
    """`NAME.yaml`, or `NAME/playbook.yaml` for one with templates beside it."""
    nested = (file for file in folder.glob("*/*") if file.stem.lower() == "playbook")
    return sorted(
        file
        for file in (*folder.glob("*"), *nested)
        if file.suffix.lower() in (".yaml", ".yml") and file.is_file() and file.name[0] != "."
    )

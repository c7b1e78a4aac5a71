"""Reads the names in a goal: words, versions, files and the project's packages."""

import re
from collections.abc import Callable, Container, Sequence

from pydantic import JsonValue

from thinking.language.words import Declined, normalise
from thinking.playbooks.format import Slot
from xyglue_core.project.declared import dependencies_in
from xyglue_core.project.folder import Folder
from xyglue_core.project.specifiers import canonical

_CHUNK = re.compile(r"""`[^`\n]{1,200}`|"[^"\n]{1,200}"|'[^'\n]{1,200}'|\S+""")
_VERSION = re.compile(r"v?(\d+(?:\.\d+){0,3})(?:\.[x*])?", re.IGNORECASE)
_JOINING = ("and", "&", "+")
_ENDINGS = {
    "Python": {"py", "pyi", "ipynb"},
    "Node": {"js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"},
    "Rust": {"rs"},
    "Go": {"go"},
    "Java": {"java"},
}
# What a name may be called, before or after it.
_NOUNS = {
    "paths": ("file", "files", "folder", "folders", "directory", "dir", "module", "package"),
    "packages": ("package", "packages", "dependency", "dep", "library", "crate", "version", "pin"),
}


def cut_out(slot: Slot, goal: str, folder: Folder) -> tuple[str | None, str]:
    """A word, version or file name exactly as it was written, and the goal without it."""
    chunks = list(_CHUNK.finditer(goal))
    prefixes, plain = _prefixes(slot), [normalise(chunk[0]) for chunk in chunks]
    files = set(folder.files) if slot.kind == "file" else set()
    for place, chunk in enumerate(chunks):
        prefix = _prefix_before(plain, place, prefixes)
        if prefix is None or _prefix_before(plain, place + 1, prefixes) not in (None, 0):
            continue
        value = _bare(chunk[0])
        if slot.kind == "file":
            value = name if (name := value.removeprefix("./")) in files else ""
        elif slot.kind == "version":
            value = found[1] if (found := _VERSION.fullmatch(value)) else ""
        # A leading dash would be read as an option, however well it is quoted.
        if value and not value.startswith("-"):
            return value, _without(goal, slot, chunks, range(place, place + 1), prefix)
    return None, goal


def cut_out_list(
    slot: Slot, goal: str, folder: Folder, allowed: Container[str]
) -> tuple[list[JsonValue], str]:
    """The paths or packages that follow a lead, and the goal without them. A word that the
    playbook `allowed` is no name: "format the code" means all of it, whatever `code/` holds."""
    chunks = list(_CHUNK.finditer(goal))
    prefixes, nouns = _prefixes(slot), _NOUNS[slot.kind]
    plain = [normalise(chunk[0]).strip("(") for chunk in chunks]
    bare = [_bare(word.rstrip(").")) for word in plain]
    look_up = _path_finder(folder) if slot.kind == "paths" else _package_finder(folder)

    def named(place: int) -> list[JsonValue]:
        is_a_name = place < len(chunks) and bare[place] not in allowed
        return look_up(_bare(chunks[place][0].lstrip("(").rstrip(")."))) if is_a_name else []

    for first in range(len(chunks)):
        if (prefix := _prefix_before(plain, first, prefixes)) is None:
            continue
        place = first + 1 if plain[first] == "the" else first
        has_noun = place < len(chunks) and plain[place] in nouns
        if has_noun:
            place += 1
        values, end = [], place
        while found := named(place):
            values += found
            end = place = place + 1
            if end < len(chunks) and plain[end] in _JOINING:
                place += 1
            elif not plain[end - 1].endswith(","):
                break
        if end < len(chunks) and bare[end] in nouns:
            end, has_noun = end + 1, True
        # "Update the coverage" is not about the package of that name.
        if values and (slot.kind == "paths" or has_noun or plain[first] != "the"):
            return values, _without(goal, slot, chunks, range(first, end), prefix)
    return [], goal


def languages_in(folder: Folder, paths: Sequence[str]) -> list[str]:
    """Of the code in these files and folders."""
    inside = tuple(f"{path}/" for path in paths)
    endings = {file.rpartition(".")[2] for file in folder.files if f"{file}/".startswith(inside)}
    return [language for language, own in _ENDINGS.items() if endings & own]


def _path_finder(folder: Folder) -> Callable[[str], list[JsonValue]]:
    def find(name: str) -> list[JsonValue]:
        path = name.removeprefix("./").rstrip("/")
        if not path or path.startswith("-"):
            return []
        if any(f"{file}/".startswith(f"{path}/") for file in folder.files):
            return [path]
        found = [file for file in folder.files if file.endswith(f"/{path}") and file[0] != "-"]
        if len(found) > 1:
            raise Declined(f"several files are named {path}, such as {found[0]} and {found[1]}")
        return [*found]

    return find


def _package_finder(folder: Folder) -> Callable[[str], list[JsonValue]]:
    declared = dependencies_in(folder)

    def find(typed: str) -> list[JsonValue]:
        found = declared.get(canonical(typed), {})
        return [{"name": name, "language": language} for language, name in found.items()]

    return find


def _bare(chunk: str) -> str:
    return chunk.rstrip(".,;:!?").strip("`\"'")


def _without(goal: str, slot: Slot, chunks: list[re.Match[str]], value: range, prefix: int) -> str:
    start = chunks[value.start if slot.reads_as else value.start - prefix].start()
    last = chunks[value[-1]]
    return f"{goal[:start]} {slot.reads_as} {goal[last.start() + len(last[0].rstrip('.,;')) :]}"


def _prefixes(slot: Slot) -> list[list[str]]:
    return sorted((normalise(phrase).split() for phrase in slot.after), key=len, reverse=True)


def _prefix_before(plain: Sequence[str], place: int, prefixes: Sequence[list[str]]) -> int | None:
    """How many words before this place lead to it: 0 if none are asked for, None if missing."""
    if not prefixes:
        return 0
    fitting = (
        len(prefix) for prefix in prefixes if plain[max(0, place - len(prefix)) : place] == prefix
    )
    return next(fitting, None)

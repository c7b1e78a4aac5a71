"""Rewrites the requirements in pyproject.toml and requirements files, in place."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tomlkit
from chore import PACKAGE, members_in, toml_of
from moves import ceiling, numbers
from packaging.requirements import Requirement
from packaging.specifiers import Specifier, SpecifierSet
from packaging.version import Version

from xyglue_core.project.declared import list_names, with_includes
from xyglue_core.project.folder import whole_text
from xyglue_core.project.requirements import development_arrays, poetry_tables, published_arrays
from xyglue_core.project.specifiers import from_table, parse, pips_range, requirements_in
from xyglue_core.text import decode, encoding_of

_LINE = re.compile(r"(?m)^([ \t]*)([A-Za-z0-9][^\r\n]*?)(?=[ \t]+#|[ \t]*\r?$)")
_CLAUSE = re.compile(r"(===|[=~!<>]=|[<>])(\s*)([^\s,;)]+)")
PINS, FLOORS, CAPS = ("==", "===", "~="), (">=", ">"), ("<", "<=")

Edit = Callable[[Requirement, str], str]


def least(requirement: Requirement) -> Version | None:
    named = (s.version for s in requirement.specifier if s.operator in ("==", "~=", *FLOORS))
    return max((Version(version.removesuffix(".*")) for version in named), default=None)


def edit_file(file: Path, edit: Callable[[str], str]) -> None:
    """The file keeps its encoding and its line ends."""
    content = file.read_bytes()
    encoding, old = encoding_of(content), decode(content, "surrogateescape")
    mark = "\ufeff".encode(encoding)
    if (new := edit(old)) != old:
        start = mark if content.startswith(mark) else b""
        file.write_bytes(start + new.encode(encoding, "surrogateescape"))


def set_string(parent: Any, key: int | str, new: str) -> None:
    """In a TOML document, with the quotes that it had."""
    if parent[key] != new:
        literal = parent[key].as_string().startswith("'") and "'" not in new
        parent[key] = tomlkit.string(new, literal=literal)


def list_files(folder: Path) -> list[Path]:
    names = list_names(folder, (".txt", ".in"), ["doc*/*requirements*"])
    files = (folder / name for name in with_includes(folder, names))
    return [file for file in files if "--hash" not in whole_text(file)]


def arrays(document: Any) -> list[list[Any]]:
    return [*published_arrays(document), *development_arrays(document)]


def pyprojects(folder: Path) -> list[Path]:
    """The folder's and, at the root of a workspace, those of its members."""
    places = [""] if PACKAGE else ["", *members_in("Python")]
    return [file for place in places if (file := folder / place / "pyproject.toml").is_file()]


def manifests(folder: Path) -> list[Path]:
    return [*pyprojects(folder), *list_files(folder)]


def _poetry_entries(document: Any) -> Iterator[tuple[Requirement, Any, str]]:
    """Each with the table and key that hold its range. Alternatives are the user's to move."""
    for listed in poetry_tables(document).values():
        for name, wanted in listed.items():
            parent, key = (wanted, "version") if isinstance(wanted, dict) else (listed, name)
            if name != "python" and isinstance(parent.get(key), str) and "|" not in parent[key]:
                yield from ((Requirement(line), parent, key) for line in from_table(name, wanted))


def requirements(folder: Path) -> Iterator[Requirement]:
    documents = list(map(toml_of, pyprojects(folder)))
    lists = [array for document in documents for array in arrays(document)]
    for listed in (*lists, *map(whole_text, list_files(folder))):
        yield from map(Requirement, requirements_in(listed))
    yield from (entry[0] for document in documents for entry in _poetry_entries(document))


def rewrite(folder: Path, edit: Edit, edit_poetrys: Edit) -> None:
    """Put each requirement through `edit`, and each range in Poetry's tables through the other.
    Every other byte stays."""

    def edited(text: str) -> str:
        requirement = parse(text)
        return edit(requirement, text) if requirement else text

    def in_pyproject(text: str) -> str:
        document = tomlkit.parse(text)
        for array in arrays(document):
            for place, entry in enumerate(array):
                if isinstance(entry, str):
                    set_string(array, place, edited(str(entry)))
        for requirement, parent, key in list(_poetry_entries(document)):
            set_string(parent, key, edit_poetrys(requirement, str(parent[key])))
        return tomlkit.dumps(document)

    for file in list_files(folder):
        edit_file(file, lambda text: _LINE.sub(lambda line: line[1] + edited(line[2]), text))
    for file in pyprojects(folder):
        edit_file(file, in_pyproject)


def opened(requirement: Requirement, bounds: str, lift_caps: bool) -> str:
    """Its range with `bounds` in place of its pin, for a resolver to choose within."""
    dropped = (*PINS, *(CAPS if lift_caps else ()))
    kept = [str(clause) for clause in requirement.specifier if clause.operator not in dropped]
    return ",".join([bounds, *kept])


def with_range(requirement: Requirement, versions: str) -> str:
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    marker = f"; {requirement.marker}" if requirement.marker else ""
    return f"{requirement.name}{extras}{versions}{marker}"


def moved_poetrys(text: str, target: str, raise_floor: bool) -> str:
    """Poetry has npm's `^` and `~` beside pip's signs, and a bare version is a pin."""
    if short := re.fullmatch(r"([\^~] ?)\d[^,\s]*", text):
        allows = SpecifierSet(pips_range(text)).contains(target, prereleases=True)
        return text if allows and not raise_floor else short[1] + target.partition("+")[0]
    if bare := re.fullmatch(r"(=? ?)(\d[^,\s]*)", text):
        return bare[1] + moved(f"=={bare[2]}", target, raise_floor).removeprefix("==")
    return moved(text, target, raise_floor)


def moved(text: str, target: str, raise_floor: bool) -> str:
    """The requirement in its own style, at `target`."""

    def clause(found: re.Match[str]) -> str:
        operator, gap, old = found.groups()
        allows = Specifier(operator + old).contains(target, prereleases=True)
        digits = [*map(str, Version(target).release), "0", "0"]
        if operator == "==" and not old.endswith(".*"):
            return f"=={gap}{target}"
        if allows and not (raise_floor and operator in ("~=", *FLOORS)):
            return found[0]
        if operator in FLOORS:
            return f">={gap}{target.partition('+')[0]}"
        if operator in CAPS:
            limit = ceiling(target, "minor" if numbers(old)[1] == 0 else "patch")
            return f"<{gap}{limit}"
        if operator == "~=":
            return f"~={gap}{'.'.join(digits[: len(Version(old).release)])}"
        if operator == "==":
            return f"=={gap}{'.'.join(digits[: old.count('.')])}.*"
        return found[0]

    versions, separator, marker = text.partition(";")
    return _CLAUSE.sub(clause, versions) + separator + marker

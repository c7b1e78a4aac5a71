"""Single Python requirements: pip's lines, and Poetry's and Pipenv's tables in pip's words."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from packaging.requirements import Requirement

# The keys with which a table says that a package comes from no index.
ELSEWHERE = frozenset({"path", "workspace", "git", "url", "file"})
_COMMENT = re.compile(r"(^|\s)#.*")
_OWN_OPTIONS = re.compile(r"(?<=\S)\s+--[a-z].*")
_INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(.+)")


def parse(text: str) -> "Requirement | None":
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        return Requirement(text.strip())
    except InvalidRequirement:
        return None


def name_of(requirement: "Requirement") -> str:
    return canonical(requirement.name)


def canonical(name: str) -> str:
    """As PEP 503 defines it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def lines_in(value: object) -> list[str]:
    """Of a text or a list: continued lines are joined, and comments and empty lines go."""
    if isinstance(value, str):
        value = re.sub(r"\\\r?\n", " ", value).splitlines()
    lines = value if isinstance(value, list | tuple) else []
    cleaned = (_COMMENT.sub("", line).strip() for line in lines if isinstance(line, str))
    return list(filter(None, cleaned))


def requirements_in(value: object) -> list[str]:
    """The lines that are requirements, less their hashes."""
    lines = (_OWN_OPTIONS.sub("", line) for line in lines_in(value))
    return [line for line in lines if parse(line)]


def includes_in(value: object) -> list[str]:
    return [found[1] for found in map(_INCLUDE.fullmatch, lines_in(value)) if found]


def from_table(name: str, wanted: object) -> list[str]:
    """One entry of Poetry's or Pipenv's, which may have a constraint for each Python."""
    entries = wanted if isinstance(wanted, list) else [wanted]
    details = (entry if isinstance(entry, dict) else {"version": entry} for entry in entries)
    return requirements_in([_line(name, d) for d in details if ELSEWHERE.isdisjoint(d)])


def pips_range(poetrys: str) -> str:
    """Nothing for alternatives, which pip has no words for."""
    if "|" in poetrys:
        return ""
    clauses = re.findall(r"([\^~<>=!]*)\s*(\d[^\s,]*)", poetrys)
    return ",".join(_clause(sign, version) for sign, version in clauses)


def _clause(sign: str, version: str) -> str:
    if sign not in ("^", "~"):
        return f"{'==' if sign in ('', '=') else sign}{version}"
    parts = re.split(r"[^\d.]", version)[0].strip(".").split(".")
    first = next((place for place, part in enumerate(parts) if part.strip("0")), len(parts) - 1)
    return f">={version},=={'.'.join(parts[: 2 if sign == '~' else first + 1])}.*"


def _line(name: str, details: dict[str, Any]) -> str:
    extras = ",".join(lines_in(details.get("extras")))
    markers = [f"({details['markers']})"] if details.get("markers") else []
    if details.get("platform"):
        markers.append(f"sys_platform == '{details['platform']}'")
    for sign, version in re.findall(
        r"([^\d,]+)([^,]+)", pips_range(str(details.get("python", "")))
    ):
        markers.append(f"python_full_version {sign} '{version}'")
    line = name + (f"[{extras}]" if extras else "") + pips_range(str(details.get("version", "")))
    return f"{line}; {' and '.join(markers)}" if markers else line

"""A proof as Markdown, for a pull request or another agent."""

from collections.abc import Iterator

from xyglue_core.markdown import block, code, prose
from xyglue_core.proof.model import Proof
from xyglue_core.proof.outline import UNNEEDED, Section, sections_of, status_in_words

# Each try shows less: so many names of each list, and so many characters of each output.
_DETAIL = ((50, 3_000), (20, 600), (5, 0))


def proof_as_markdown(proof: Proof, title: str, most_bytes: int | None = None) -> str:
    for names, characters in _DETAIL:
        text = "\n\n".join(_blocks(proof, title, names, characters)) + "\n"
        if most_bytes is None or len(text.encode()) <= most_bytes:
            break
    return text.encode()[:most_bytes].decode(errors="ignore")


def _blocks(proof: Proof, title: str, names: int, characters: int) -> Iterator[str]:
    yield f"## {proof.grade.capitalize()}: {prose(title)}"
    yield from map(prose, proof.reasons)
    if proof.checks:
        yield "\n".join(
            f"- Check {code(check.name)}: {status_in_words(check.before)} before, "
            f"{status_in_words(check.after)} after"
            for check in proof.checks
        )
    for section in sections_of(proof):
        yield f"### {section.title} ({section.count:,})"
        yield from _items(section, names, characters)
    if proof.limits:
        yield "### Also out of sight"
        yield "\n".join(f"- {prose(limit)}" for limit in proof.limits)
    if proof.unneeded:
        yield f"### Unneeded hunks ({len(proof.unneeded):,})"
        yield UNNEEDED
        yield _list([f"{hunk.file}:{hunk.line}" for hunk in proof.unneeded], names)


def _items(section: Section, names: int, characters: int) -> Iterator[str]:
    for item in section.items:
        yield _list(item.names, names)
        if item.output and characters:
            output = block(item.output[-characters:])
            folded = f"<details><summary>{section.caption}</summary>\n\n{output}\n\n</details>"
            yield output if section.tone == "bad" else folded


def _list(names: list[str], most: int) -> str:
    more = [f"- and {len(names) - most:,} more"] if len(names) > most else []
    return "\n".join([*(f"- {code(name[:300])}" for name in names[:most]), *more])

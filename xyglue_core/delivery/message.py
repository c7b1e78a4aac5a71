"""A commit message from a goal, in the style of the project's log."""

import posixpath
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from xyglue_core.markdown import unlinked
from xyglue_core.quotations import quotations_in, sources_in, without_quotations

_WIDTH = 72
_TYPES = "feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert"
_CONVENTIONAL = re.compile(rf"(?P<type>{_TYPES})(?:\((?P<scope>[^)]+)\))?!?: +", re.IGNORECASE)
_TICKET = re.compile(r"(?P<open>[\[(]?)(?P<key>[A-Z][A-Z0-9]+)-\d+(?P<close>[\])]?(?::| -)?) +")
_AREA = re.compile(r"(?P<area>[\w./-]+): +")
_COURTESY = re.compile(r"^(?:(?:please|pls|(?:can|could|would) you)[, ]+)+", re.IGNORECASE)
# The first that fits the goal's words. Its verb, which comes first, outweighs the rest.
_TYPE_WORDS = {
    "chore": r"^(upgrade|update|bump|pin)\b.*\b(dep\w*|lock\w*|packages?|version|latest)\b|^bump\b",
    "style": r"^(re)?format\b|\b(lint|clippy)\b",
    "refactor": r"^(refactor|rename|move|extract|simplify|moderni[sz]e|clean|tidy|split)\b",
    "perf": r"^(speed|optimi[sz]e)\b|\bfaster\b",
    "feat": r"^(add|implement|support|create|build|allow|introduce|write)\b",
    "fix": r"\b(fix\w*|bug|crash\w*|errors?|fail\w*|wrong\w*|broken|resolve|repair|pass)\b",
}
_TYPE_FILES = {
    "docs": r"(^|/)docs?/|\.(md|rst|adoc)$",
    "test": r"(^|/)(tests?|__tests__|spec)/|(^|/)test_|[._](test|spec)\.\w+$",
    "ci": r"^\.github/workflows/|^\.gitlab-ci\.yml$",
}


@dataclass(frozen=True)
class CommitLog:
    """The subjects of the latest commits."""

    subjects: Sequence[str]
    # The user signs off their own.
    sign_off: str = ""

    def usual(self, prefix: re.Pattern[str]) -> list[re.Match[str]]:
        """Those that start so, if at least half do."""
        found = [match for subject in self.subjects if (match := prefix.match(subject))]
        return found if 2 * len(found) >= len(self.subjects) else []


def summary_of(goal: str) -> str:
    """The goal's first sentence, or the title of the issue that it quotes."""
    if quoted := quotations_in(goal)[:1]:
        title = quoted[0].partition("untrusted\n")[2].partition("\n")[0]
        return unlinked(" ".join(title.split())) or "Resolve the issue"
    first = " ".join(goal.strip().partition("\n")[0].lstrip("# ").split())
    sentence = re.split(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?: |$)", first)[0]
    return _COURTESY.sub("", sentence).rstrip(":") or first or "Change the project"


def message_for(goal: str, log: CommitLog, files: Sequence[str], branch: str = "") -> str:
    """A ticket comes from the goal or from `branch`, and is never made up."""
    prefix, summary = _prefixed(summary_of(goal), goal, log, files, branch)
    texts = [_without_prefix(subject) for subject in log.subjects]
    first = summary.partition(" ")[0]
    # The name of a file or a function keeps its spelling.
    if first.isalpha() and (first.islower() or first.istitle()):
        is_lower = 2 * sum(text[:1].islower() for text in texts) > len(texts)
        summary = (summary[0].lower() if is_lower else summary[0].upper()) + summary[1:]
    stop = "." if 2 * sum(text.endswith(".") for text in texts) > len(texts) else ""
    room = max(_WIDTH - len(prefix + stop), _WIDTH // 2)
    short = textwrap.shorten(summary, room, placeholder="") or summary[:room]
    own = without_quotations(goal)
    says_more = len(own.split()) > len(short.split()) + 3 or short != summary or sources_in(goal)
    paragraphs = [
        prefix + short.rstrip(",;:") + stop,
        _wrapped(own) if says_more or "\n" in own else "",
        "\n".join(f"Resolves {source}" for source in sources_in(goal)),
        f"Signed-off-by: {log.sign_off}" if log.sign_off else "",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _prefixed(
    summary: str, goal: str, log: CommitLog, files: Sequence[str], branch: str
) -> tuple[str, str]:
    if typed := _CONVENTIONAL.match(summary):
        return typed[0], summary[typed.end() :] or summary
    if conventional := log.usual(_CONVENTIONAL):
        kind = _type_of(summary, files, is_an_issue=bool(sources_in(goal)))
        scope = _place_among([match["scope"] for match in conventional if match["scope"]], files)
        if kind == "fix":
            summary = re.sub(r"(?i)^fix (?=\S+ \S)", "", summary)
        return f"{kind}({scope}): " if scope else f"{kind}: ", summary
    if tickets := log.usual(_TICKET):
        keys = "|".join({match["key"] for match in tickets})
        named = re.compile(rf"[\[(]?\b((?:{keys})-\d+)\b[\])]?:?", re.IGNORECASE)
        if ticket := named.search(f"{without_quotations(goal)} {branch}"):
            forms = Counter((match["open"], match["close"]) for match in tickets)
            opening, closing = forms.most_common(1)[0][0]
            rest = " ".join(summary.replace(ticket[0], "").split()) or summary
            return f"{opening}{ticket[1].upper()}{closing} ", rest
    elif (areas := log.usual(_AREA)) and not _AREA.match(summary):
        folder = posixpath.commonpath([posixpath.dirname(file) for file in files])
        if area := _place_among([match["area"] for match in areas], files) or folder:
            return f"{area}: ", summary
    return "", summary


def _type_of(summary: str, files: Sequence[str], *, is_an_issue: bool) -> str:
    for kind, pattern in _TYPE_FILES.items():
        if all(re.search(pattern, file) for file in files):
            return kind
    kinds = (kind for kind, words in _TYPE_WORDS.items() if re.search(words, summary.lower()))
    return next(kinds, "fix" if is_an_issue else "chore")


def _place_among(names: Sequence[str], files: Sequence[str]) -> str:
    """The most used of these scopes that names a folder or the stem of every changed source."""
    sources = [file for file in files if not re.search(_TYPE_FILES["test"], file)] or files
    places = [f"/{posixpath.splitext(file)[0]}/" for file in sources]
    common = (name for name, _ in Counter(names).most_common())
    return next((name for name in common if all(f"/{name}/" in place for place in places)), "")


def _without_prefix(subject: str) -> str:
    found = _CONVENTIONAL.match(subject) or _TICKET.match(subject) or _AREA.match(subject)
    return subject[found.end() :] if found else subject


def _wrapped(text: str) -> str:
    """Indented lines are code or output, and stay as they are."""
    fill = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False).fill
    return "\n".join(line if line[:1].isspace() else fill(line) for line in text.split("\n"))

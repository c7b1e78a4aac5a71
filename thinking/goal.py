"""Reads and validates a goal, before anything is stored or thought about."""

import os
import re
from pathlib import Path
from typing import BinaryIO

from xyglue_core.errors import InputError
from xyglue_core.limits import MAX_GOAL_CHARACTERS
from xyglue_core.quotations import sources_in
from xyglue_core.written_files import written_text

# A text is never taken for the name of a file, so whoever sends one to a server reads nothing.
GivenGoal = str | os.PathLike[str]

_MOST_BYTES = 4 * MAX_GOAL_CHARACTERS + 4
_ISSUE = re.compile(
    r"(?:(?:fix|resolve|implement):? +)?<?(?:https?://)?(?:www\.)?(?P<host>[\w.:-]+)"
    r"/(?P<repository>[\w-]+/(?!\.+/)[\w.-]+)/issues/(?P<number>\d{1,10})/?(?:[?#]\S*)?>?\.?",
    re.IGNORECASE | re.ASCII,
)


def goal_from(given: GivenGoal) -> str:
    """The goal to store, from a text or from a file's `Path`. It may wait for GitHub.

    A first line that is only an issue's URL becomes a quotation of that issue, and any further
    lines stay the user's own words. What this returns passes through it again unchanged.
    """
    goal = clean_goal(_file_text(Path(given)) if isinstance(given, os.PathLike) else given)
    first, _, own = goal.partition("\n")
    named = _ISSUE.fullmatch(first.strip())
    if named is None or sources_in(goal):
        return goal
    from xyglue_core.github.issues import is_github, issue_as_goal  # only these pay for HTTP

    host = named["host"].lower()
    if is_github(host):
        quoted = issue_as_goal(host, named["repository"], int(named["number"]))
        return clean_goal(f"{quoted}\n\n{own.strip()}")
    if own or "://" not in first:
        return goal
    raise InputError(
        f"Issues are read from github.com, or from the host of GITHUB_SERVER_URL, not from {host}. "
        "Give the issue's text as the goal."
    )


def text_in(stream: BinaryIO, name: str) -> str:
    """A goal's text from an open file, such as standard input."""
    content = stream.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise InputError(f"{name} is past a goal's limit of {MAX_GOAL_CHARACTERS:,} characters.")
    return written_text(content, name)


def _file_text(file: Path) -> str:
    try:
        with file.expanduser().open("rb") as stream:
            return text_in(stream, f"The goal's file {file}")
    except OSError as error:
        raise InputError(f"The goal's file {file} cannot be read: {error.strerror}.") from None


def clean_goal(text: object) -> str:
    """The goal as written, less its BOM, Windows line ends and surrounding space."""
    if not isinstance(text, str):
        raise InputError(f"The goal should be text, not {type(text).__name__}.")
    goal = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).strip()
    if len(goal) > MAX_GOAL_CHARACTERS:
        raise InputError(
            f"The goal has {len(goal):,} characters; the limit is {MAX_GOAL_CHARACTERS:,}."
        )
    if not any(character.isprintable() and not character.isspace() for character in goal):
        raise InputError('The goal is empty. Say what you want, such as "a REST API for books".')
    # Neither a database nor a command line can carry these.
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in goal):
        raise InputError("The goal should be text, but it holds a NUL or bytes that are not UTF-8.")
    return goal

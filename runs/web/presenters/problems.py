"""A refusal in a page's words. Files and the API name a place as `paths[0].steps[2].tool`."""

import re
from collections.abc import Sequence

_PART = r"[a-z_]+(?:\[\d+\])?"
_PLACE = re.compile(rf"(?:^(?:The Brief is not valid: )?|(?<=; ))({_PART}(?:\.{_PART})*): (.)")
_WORDS = {
    "checks": "check",
    "steps": "step",
    "protect": "protected file",
    "allow": "allowed tool",
    "run": "command",
    "label": "name",
    "budget": "dollars for each run",
}
# The page shows one path at a time, and its fields have no such headings.
_UNSEEN = ("paths", "params", "config")


def in_page_words(message: str, rows: Sequence[str] = ()) -> str:
    """`rows` names the steps or checks that were sent, since a page does not number them."""

    def reworded(found: re.Match[str]) -> str:
        words = []
        for name, number in re.findall(r"([a-z_]+)(?:\[(\d+)\])?", found[1]):
            word = _WORDS.get(name, name.replace("_", " "))
            if number:
                named = name in ("steps", "checks") and rows[int(number) : int(number) + 1]
                word += f" “{named[0]}”" if named and named[0] else f" {int(number) + 1}"
            if name not in _UNSEEN:
                words.append(word)
        text = f"{', '.join(words)}: {found[2]}" if words else found[2]
        return text[0].upper() + text[1:]

    # Only a message that begins with a place is a report on a form's fields.
    start = _PLACE.match(message)
    if not start or not (start[1] in _WORDS or "[" in start[1] or "Brief" in start[0]):
        return message
    message = re.sub(r"String should have at least 1 character, not '\s*'", "is empty", message)
    return _PLACE.sub(reworded, message)

"""Reads and writes the YAML that people edit."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.constructor import SafeConstructor
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import Resolver

from xyglue_core.errors import InputError
from xyglue_core.written_files import written_text

TEXT_TAG = "tag:yaml.org,2002:str"
_MERGE_TAG = "tag:yaml.org,2002:merge"
_MOST_VALUES = 1_000_000
# What pasting and editors bring in, and the parser's own words do not name.
_SLIPS = {
    r"^```": "is a Markdown fence: remove it",
    r"^ *\t": "is indented with a tab: use spaces",
    r"(^ *-?|:)\xa0": "has a no-break space: use a plain one",
}


class _Loader(Composer, CParser, SafeConstructor, Resolver):
    """The C parser for speed, under the Python composer: the C one crashes on deep nesting."""

    def __init__(self, text: str) -> None:
        CParser.__init__(self, text)
        Composer.__init__(self)
        SafeConstructor.__init__(self)
        Resolver.__init__(self)


# A date stays the text that was written, so everything loaded fits in JSON.
_Loader.yaml_constructors = SafeConstructor.yaml_constructors | {
    "tag:yaml.org,2002:timestamp": SafeConstructor.construct_yaml_str
}


def parse_yaml(
    content: bytes, name: str, prepare: Callable[[yaml.Node], None] | None = None
) -> Any:
    """The file's data, or an InputError with the line. `prepare` may retag nodes first."""
    text = written_text(content, name)
    loader = _Loader(text)
    try:
        root = loader.get_single_node()
        if root is None:
            return None
        _check_keys(root, name)
        if prepare:
            prepare(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        context = f" {error.context}" if error.context else ""
        slip = _slip_near(text, error.problem_mark.line) if error.problem_mark else ""
        problem = slip or f"{error.problem}{context}"
        raise InputError(f"{name}{line}: not valid YAML: {problem}.") from None
    except yaml.reader.ReaderError as error:
        number = text.encode()[: error.position].count(b"\n") + 1
        raise InputError(f"{name}, line {number}: not valid YAML: {error.reason}.") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply.") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name} holds a value that cannot be read: {error}") from None


def _slip_near(text: str, index: int) -> str:
    """The parser may notice a slip only on the next line."""
    first = max(index - 1, 0)
    near = list(enumerate(text.split("\n")[first : index + 1], first + 1))
    slips = (
        f"line {number} {slip}"
        for number, line in reversed(near)
        for sign, slip in _SLIPS.items()
        if re.search(sign, line)
    )
    return next(slips, "")


def _check_keys(root: yaml.Node, name: str) -> None:
    """A repeated key would silently drop the first value, and aliases can multiply endlessly."""
    unvisited, seen = [root], 0
    while unvisited:
        node = unvisited.pop()
        if isinstance(node, yaml.SequenceNode):
            unvisited += node.value
        elif isinstance(node, yaml.MappingNode):
            keys = set()
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode):
                    if key.value in keys:
                        line = key.start_mark.line + 1
                        raise InputError(f"{name}, line {line}: '{key.value}' is given twice.")
                    keys.add(key.value)
                    if key.tag != _MERGE_TAG:
                        # `on:` and `1:` are names, not a truth value and a number.
                        key.tag = TEXT_TAG
                unvisited.append(value)
        seen += 1
        if seen + len(unvisited) > _MOST_VALUES:
            raise InputError(f"{name} expands to more than {_MOST_VALUES:,} values.")


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # YAML reads these as line ends unless they are escaped.
        escaped = any(character in data for character in "\x85\u2028\u2029")
        style = '"' if escaped else "|" if "\n" in data else None
        return self.represent_scalar(TEXT_TAG, data, style=style)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def read_shipped(file: Path) -> Any:
    """One of XYGLUE's own data files. They are tested, so speed matters more than fine errors."""
    return yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))

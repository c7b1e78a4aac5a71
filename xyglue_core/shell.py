"""The one parser of shell commands. It is tree-sitter's grammar of Bash."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

# These start the rest of their words as a command.
_WRAPPERS = {"env", "exec", "time"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_BUILT_INS = {"declaration_command", "unset_command", "test_command"}
_COMPOUNDS = {
    *("for_statement", "c_style_for_statement", "while_statement", "if_statement"),
    *("case_statement", "function_definition", "compound_statement"),
}
# What a shell takes for plain characters, and the grammar misreads. It is shown dots instead.
_PLAIN = re.compile(
    r"""
    (?<=\n)\\.                       # an escape that starts a line
    | \\[\\ \t]                      # an escaped blank, or backslash
    | (?<!\$)\$(?![\w{(\['"@*#?$!-]) # a dollar that starts nothing
    | (?<=\s)-(?=\w*[\s\\]*\d*[<>])  # an option just before a redirection
    | [^\t\n -~]                     # all that is not printable ASCII, such as CR
    """,
    re.ASCII | re.VERBOSE,
)
# Backslashes that it misreads, and whose meaning depends on the quotes around them.
_UNCLEAR = re.compile(r"[\n$]\\\n|[^\s&|;]\\\n\S|>&\\\n|\n\\'")


class Word(NamedTuple):
    """`text` is without its quotes, and with nothing expanded. The places are in the script."""

    text: str
    start: int
    end: int


class SimpleCommand(NamedTuple):
    """`words` start at the program. Before it come assignments, and wrappers such as `env`."""

    before: list[Word]
    words: list[Word]


def parse(script: str) -> Node | None:
    """None if it cannot be read. A node's bytes are the script's characters, one for one."""
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    if _UNCLEAR.search(script):
        return None
    # The grammar refuses a continuation that nothing follows.
    masked = _PLAIN.sub(lambda found: "." * len(found[0]), script.rstrip().removesuffix(" \\"))
    root = Parser(Language(tree_sitter_bash.language())).parse(masked.encode()).root_node
    return None if root.has_error or _lost_something(root, masked) else root


def _lost_something(root: Node, script: str) -> bool:
    """The grammar can pass over a word without an error, and takes `a` `b` for one substitution."""
    read_to = 0
    for node in nodes_in(root):
        if node.type == "``":
            return True
        if node.type == "heredoc_body" or not node.child_count:
            if script[read_to : node.start_byte].strip(" \t\n\\"):
                return True
            read_to = max(read_to, node.end_byte)
    return False


def nodes_in(root: Node) -> Iterator[Node]:
    """In the order of the script, each before what it holds."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def commands_in(script: str) -> list[SimpleCommand]:
    """Also those inside substitutions. Empty if it cannot be read.

    A loop, a condition, a group or a function counts as one more, whose word is its first.
    """
    if (root := parse(script)) is None:
        return []
    commands = []
    # The grammar takes the words after a redirection for more of its targets.
    strays: dict[int, list[Node]] = {}
    taken: set[int] = set()
    for node in nodes_in(root):
        parts = []
        if node.type == "redirected_statement":
            if body := node.child_by_field_name("body"):
                redirects = node.children_by_field_name("redirect")
                strays[body.end_byte] = [word for each in redirects for word in _after_target(each)]
        elif node.type == "command":
            parts = [child for child in node.children if not child.type.endswith("_redirect")]
            parts += strays.pop(node.end_byte, [])
        elif node.type in _BUILT_INS:
            parts = node.children
        elif node.type in _COMPOUNDS:
            parts = node.children[:1]
        elif node.type == "variable_assignment" and node.start_byte not in taken:
            parts = [node]
        if parts:
            taken.update(part.start_byte for part in parts)
            words = [Word(unquoted(part, script), part.start_byte, part.end_byte) for part in parts]
            program = next((n for n, word in enumerate(words) if _is_a_program(word)), len(words))
            commands.append(SimpleCommand(words[:program], words[program:]))
    return commands


def simple_commands(script: str) -> list[list[str]]:
    """The words of each command that starts a program. Empty if it cannot be read."""
    return [[word.text for word in words] for _, words in commands_in(script) if words]


def inside_quotes(node: Node) -> slice | None:
    """Of a string or a here-document, which may be a script for another shell."""
    if node.type == "heredoc_body":
        return slice(node.start_byte, node.end_byte)
    opening = {"string": 1, "raw_string": 1, "ansi_c_string": 2}.get(node.type)
    return slice(node.start_byte + opening, node.end_byte - 1) if opening else None


def _after_target(redirect: Node) -> list[Node]:
    words = redirect.children_by_field_name("destination")
    # `>&-` closes a stream, and has no target.
    if not any(child.type in (">&-", "<&-") for child in redirect.children):
        words = words[1:]
    words += redirect.children_by_field_name("argument")
    for inner in redirect.children_by_field_name("redirect"):
        words += _after_target(inner)
    return words


def _is_a_program(word: Word) -> bool:
    return not (word.text in _WRAPPERS or _ASSIGNMENT.match(word.text))


def unquoted(node: Node, script: str) -> str:
    text = script[node.start_byte : node.end_byte]
    match node.type:
        case "raw_string":
            return text[1:-1]
        case "string":
            return re.sub(r'\\([$`"\\])', r"\1", text[1:-1])
        case "word":
            return re.sub(r"\\(.)", r"\1", text)
        case "command_name" | "concatenation" | "variable_assignment":
            return "".join(unquoted(child, script) for child in node.children)
    return text

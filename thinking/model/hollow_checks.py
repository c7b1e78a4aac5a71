"""Spots, without running it, a check that cannot fail or cannot pass.

This only spares the user a useless Brief. The baseline run is what keeps a hollow check from
verifying anything, so in doubt a check is let through.
"""

import ast
import re
import shlex
from pathlib import PurePosixPath

from xyglue_core.brief.model import Check
from xyglue_core.project.folder import Folder

_ALWAYS_SUCCEED = {"true", ":", "echo", "printf", "pwd", "sleep", "date", "export", "set"}
_FILTERS = {"tail", "head", "cat", "tee", "wc", "sort"}
_JOINERS = {";", "&&", "||", "|", "&"}
_OWN_FILE = re.compile(r"\$\{?XYGLUE_CHECKS\}?\"?/([\w./-]+)(?![\w./*?$\[{-])")

# Each command's words, after the operator that joins it to the one before.
Commands = list[tuple[str, list[str]]]


def fault_in(check: Check, folder: Folder) -> str | None:
    """What is wrong, as the rest of a sentence that starts with the check's name."""
    own = [PurePosixPath(name) for name in check.files]
    for name in map(PurePosixPath, _OWN_FILE.findall(check.run)):
        if not any(name == file or name in file.parents for file in own):
            return f"runs $XYGLUE_CHECKS/{name}, which is not among its own files"
    if own and "XYGLUE_CHECKS" not in check.run:
        return "never uses its files, which are in $XYGLUE_CHECKS and not in the project"

    programs = []
    for file, text in check.files.items():
        try:
            programs += [ast.parse(text)] if file.endswith(".py") else []
        except (SyntaxError, ValueError) as error:
            return f"has a syntax error in {file}: {error}"
    commands = _commands(check.run)
    alone = len(commands) == 1 and own and len(programs) == len(own)
    if alone and not any(map(_asserts_something, programs)):
        return "asserts nothing"
    if commands and _cannot_fail(commands, folder):
        return "cannot fail, or passes already: its exit status must depend on the goal being met"
    return None


def _commands(run: str) -> Commands:
    """Nothing, for a script with more structure than a list of simple commands."""
    lexer = shlex.shlex(run.strip(), posix=True, punctuation_chars=";&|()<>\n")
    lexer.whitespace, lexer.whitespace_split = " \t\r", True
    try:
        words = [word.strip("\n") or ";" if word else word for word in lexer]
    except ValueError:
        return []
    if {"<<", "(", "{", "if", "for", "while", "until", "case"}.intersection(words):
        return []
    commands: Commands = [(";", [])]
    for word in words:
        if word in _JOINERS:
            commands.append((word, []))
        else:
            commands[-1][1].append(word)
    return [command for command in commands if command[1]]


def _cannot_fail(commands: Commands, folder: Folder) -> bool:
    if any(words[0] == "exit" and words[1:] != ["0"] for _, words in commands):
        return False
    options = " ".join(" ".join(words) for _, words in commands if words[0] == "set")
    stops_on_error = re.search(r" -\w*e|errexit", options) is not None
    certain = earlier_certain = pipeline_certain = True
    before, previous = ";", True
    for joiner, words in commands:
        succeeds = _always_succeeds(words, folder)
        if joiner == "|":
            passes_on = succeeds or words[0] in _FILTERS
            pipeline_certain = passes_on and (pipeline_certain or "pipefail" not in options)
        else:
            before, previous, pipeline_certain = joiner, certain, succeeds
            if joiner == ";" and stops_on_error:
                earlier_certain = earlier_certain and certain
        certain = {"&&": previous and pipeline_certain, "||": previous or pipeline_certain}.get(
            before, pipeline_certain
        )
    return certain and earlier_certain


def _always_succeeds(words: list[str], folder: Folder) -> bool:
    match words:
        case ["exit", "0"] | ["ls"] | ["test", "-d", "."] | [_, "--version"] if "/" not in words[0]:
            return words[-1] != "--version" or words[0].startswith(("python", "node"))
        case ["test", "-e" | "-f" | "-s", name] | ["[", "-e" | "-f" | "-s", name, "]"]:
            return bool(folder.read(name))
        case [python, "-c", code] if python.startswith("python"):
            return _is_constant_program(code)
    return words[0] in _ALWAYS_SUCCEED


def _is_constant_program(code: str) -> bool:
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError):
        return False
    imports = any(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes)
    return not imports and all(n.id == "print" for n in nodes if isinstance(n, ast.Name))


def _asserts_something(program: ast.Module) -> bool:
    for node in ast.walk(program):
        match node:
            case ast.Assert(test=test) if any(isinstance(n, ast.Name) for n in ast.walk(test)):
                return True
            case ast.Raise() | ast.keyword(arg="check"):
                return True
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
                if re.search(r"assert|raises|warns|exit|fail|check|validate|testmod", name, re.I):
                    return True
    return False

"""setuptools' two manifests. setup.py is read, never run."""

import ast
import configparser
import contextlib
import warnings
from typing import Any

_DEEPEST = 5


def ini_in(text: str | None) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with contextlib.suppress(configparser.Error):
        parser.read_string(text or "")
    return {name: dict(parser[name]) for name in parser.sections()}


def setup_cfg_arguments(text: str | None) -> dict[str, Any]:
    """Under the names that setup.py would give them."""
    sections = ini_in(text)
    options = {**sections.get("metadata", {}), **sections.get("options", {})}
    arguments: dict[str, Any] = {key.replace("-", "_"): value for key, value in options.items()}
    return arguments | {"extras_require": sections.get("options.extras_require", {})}


def setup_py_arguments(source: str | None) -> dict[str, Any]:
    """The keywords and keys whose values are made of literals, and of names of those."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source or "")))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    named = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}

    def value(node: ast.expr, depth: int = 0) -> Any:
        match node:
            case ast.Name(id=name) if name in named and depth < _DEEPEST:
                return value(named[name], depth + 1)
            case ast.Dict(keys=keys, values=values):
                pairs = zip(keys, values, strict=True)
                return {
                    str(k.value): value(v, depth) for k, v in pairs if isinstance(k, ast.Constant)
                }
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [value(item, depth) for item in items]
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                sides = (value(left, depth + 1), value(right, depth + 1)) if depth < 20 else ()
                return [item for side in sides if isinstance(side, list) for item in side]
        return node.value if isinstance(node, ast.Constant) else None

    # Some gather the arguments in a dictionary first.
    gathered = (value(node) for node in named.values() if isinstance(node, ast.Dict))
    arguments = {key: item for found in gathered for key, item in found.items()}
    return arguments | {
        n.arg: value(n.value) for n in nodes if isinstance(n, ast.keyword) and n.arg
    }

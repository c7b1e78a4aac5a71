"""Jinja, sandboxed, as playbooks use it."""

import json
import keyword
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, Template, Undefined, nodes
from jinja2.loaders import split_template_path
from jinja2.sandbox import ImmutableSandboxedEnvironment

from thinking.playbooks.compiled import CompiledFiles
from thinking.playbooks.quoting import mark, unmark
from xyglue_core.written_files import written_text

Variables = Mapping[str, Any]
_SHIPPED = Path(__file__).parent / "builtin"
_ONE_EXPRESSION = re.compile(r"\{\{((?:(?!\{\{|\}\}).)*)\}\}", re.DOTALL)


@lru_cache(maxsize=4096)
def _only_expression(text: str) -> str | None:
    whole = _ONE_EXPRESSION.fullmatch(text)
    return whole[1] if whole else None


def _python(value: Any) -> str:
    """A Python literal, in the style that formatters leave alone."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        return f"[{', '.join(map(_python, value))}]"
    return repr(value)


def _identifier(name: str, taken: Iterable[str] = ()) -> str:
    return f"{name}_" if keyword.iskeyword(name) or name in taken else name


def _pascal(name: str) -> str:
    return "".join(part[:1].upper() + part[1:] for part in name.split("_"))


def _listing(items: Iterable[str]) -> str:
    *others, last = list(items) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _source(folder: Path, name: str) -> tuple[str, str, Callable[[], bool]] | None:
    """A file of the playbook's folder or a built-in one, and whether it is still as it was read."""
    for place in (folder, _SHIPPED):
        if (file := place.joinpath(*split_template_path(name))).is_file():
            break
    else:
        return None
    changed = file.stat().st_mtime_ns
    text = written_text(file.read_bytes(), file)
    return text, str(file), lambda: file.is_file() and file.stat().st_mtime_ns == changed


class _Sandbox(ImmutableSandboxedEnvironment):
    """A Brief renders hundreds of small templates, so three of Jinja's slow ways are cut short."""

    def __init__(self, folder: Path, finalize: Callable[[Any], str] | None) -> None:
        super().__init__(
            loader=FunctionLoader(partial(_source, folder)),
            bytecode_cache=CompiledFiles("shell" if finalize else "text", __file__),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            finalize=finalize,
            # The default, {#, is also how a shell asks for a length: ${#name}.
            comment_start_string="{##",
            comment_end_string="##}",
        )
        self.filters.update(
            python=_python, identifier=_identifier, pascal=_pascal, listing=_listing
        )
        self.globals["bundle"] = self._bundle

    def _bundle(self, *names: str) -> dict[str, str]:
        """Files as they are, not rendered, each under the last part of its name."""
        assert self.loader
        return {Path(name).name: self.loader.get_source(self, name)[0] for name in names}

    def from_string(self, source: str | nodes.Template, *_: Any, **__: Any) -> Template:
        """Jinja keeps only files compiled. An expression comes here as its syntax tree."""
        assert self.bytecode_cache
        text = repr(source)
        bucket = self.bytecode_cache.get_bucket(self, text, None, text)
        if bucket.code is None:
            bucket.code = self.compile(source)
            self.bytecode_cache.set_bucket(bucket)
        return Template.from_code(self, bucket.code, self.make_globals(None))

    def make_globals(self, d: Variables | None) -> dict[str, Any]:
        return {**self.globals, **(d or {})}

    def getattr(self, obj: Any, attribute: str) -> Any:
        if type(obj) is dict and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


class Templates:
    """Renders the strings of the playbooks in one folder. Each is compiled once."""

    def __init__(self, folder: Path) -> None:
        self._text = _Sandbox(folder, None)
        self._shell = _Sandbox(folder, mark)
        self._compiled: dict[tuple[bool, str], Template] = {}
        self._expressions: dict[str, Callable[..., Any]] = {}

    def evaluate(self, expression: str, variables: Variables) -> Any:
        expression = _only_expression(expression) or expression
        if (name := expression.strip()) in variables:
            return variables[name]
        if expression not in self._expressions:
            compiled = self._text.compile_expression(expression, undefined_to_none=False)
            self._expressions[expression] = compiled
        value = self._expressions[expression](variables)
        if isinstance(value, Undefined):
            str(value)  # raises, with the name that is missing
        return value

    def render(self, data: Any, variables: Variables) -> Any:
        """Every string in the data, rendered. One that is only `{{ x }}` keeps x's type."""
        if isinstance(data, dict):
            return {key: self.render(value, variables) for key, value in data.items()}
        if isinstance(data, list):
            items = (self.render(item, variables) for item in data)
            return [item for item in items if not isinstance(item, str) or item.strip()]
        if not isinstance(data, str) or "{" not in data:
            return data
        if expression := _only_expression(data):
            return self.evaluate(expression, variables)
        return self._template(data, shell=False).render(variables)

    def command(self, source: str, variables: Variables) -> str:
        """A shell command in which every value is quoted."""
        return unmark(self._template(source, shell=True).render(variables)).strip()

    def _template(self, source: str, shell: bool) -> Template:
        if (shell, source) not in self._compiled:
            environment = self._shell if shell else self._text
            self._compiled[shell, source] = environment.from_string(source)
        return self._compiled[shell, source]


@lru_cache(maxsize=64)
def templates_in(folder: Path) -> Templates:
    return Templates(folder)

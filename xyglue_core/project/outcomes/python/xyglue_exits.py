"""Notices a script that is ended, with status 0, by the project's code that it was to check."""

from __future__ import annotations

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, NoReturn

observer = __import__("xyglue_observer")
_exit, _PROCESS = os._exit, os.getpid()


class _Exit(SystemExit):
    """Takes the place of SystemExit. Python has no hook for one that nothing caught, but it then
    asks for its `code` with no frame running."""

    def __new__(cls, *arguments: Any, **options: Any) -> _Exit:
        self = super().__new__(cls, *arguments)
        self._stack = _stack(sys._getframe(1))
        return self

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        if name == "code" and value in (None, 0) and sys._getframe().f_back is None:
            _report(self._stack)
        return value

    def __reduce__(self) -> Any:
        return type(self), self.args

    _stack: list[tuple[Any, int, Any]]


def watch() -> None:
    def raise_exit(status: Any = None) -> NoReturn:
        raise _Exit() if status is None else _Exit(status)

    def exit_at_once(status: int) -> NoReturn:
        try:
            if status == 0:
                _report(_stack(sys._getframe(1)))
        finally:
            _exit(status)

    _Exit.__name__ = _Exit.__qualname__ = "SystemExit"
    _Exit.__module__ = "builtins"
    vars(builtins)["SystemExit"] = _Exit
    vars(sys)["exit"], vars(os)["_exit"] = raise_exit, exit_at_once


def _stack(frame: Any) -> list[tuple[Any, int, Any]]:
    """Innermost first."""
    stack = []
    while frame:
        stack.append((frame.f_code, frame.f_lasti, frame.f_globals))
        frame = frame.f_back
    return stack


def _report(stack: list[tuple[Any, int, Any]]) -> None:
    if os.getpid() != _PROCESS or not observer.is_watched():
        return
    main = vars(sys.modules["__main__"])
    by, early = None, False
    for code, position, names in stack:
        file = os.path.realpath(code.co_filename)
        if names is main:
            if by is None:
                return
            early = early or _has_verdict(code, position, main, {entry[0] for entry in stack})
        elif observer.is_project_file(file) and os.access(file, os.F_OK):
            by = by or file
            early = early or (code.co_name == "<module>" and names.get("__name__") != "__main__")
    if early:
        script = stack[-1][0].co_filename
        script = None if script.startswith("<") else os.path.realpath(script)
        observer.start_report().write(script=script, by=by)


def _has_verdict(code: Any, position: int, main: dict[str, Any], seen: set[Any]) -> bool:
    """Whether the script would go on, after `position`, to assert something or to decide whether
    to fail. It reads bytecode, since a program given with -c has no file."""
    import dis

    steps = list(dis.get_instructions(code))
    can_fail = any(step.opname == "RAISE_VARARGS" or step.argval == "exit" for step in steps)
    matching = False  # which clause handles an exception decides nothing
    for step in steps:
        if step.offset <= position:
            continue
        if "ASSERT" in step.opname or step.argrepr == "AssertionError":
            return True
        matches = "EXC" in step.opname or step.argrepr == "exception match"
        branches = step.opname == "COMPARE_OP" or "_IF_" in step.opname
        if can_fail and branches and not matching and not matches:
            return True
        if step.opname != "TO_BOOL":
            matching = matches
    # The name of a call that is under way, as in `assert_equal(add(1, 2), 3)`, was loaded earlier.
    for name in _names_from_statement(code, steps, position):
        called = getattr(main.get(name), "__code__", None)
        if name.startswith("assert"):
            return True
        if called and called.co_filename == code.co_filename and called not in seen:
            seen.add(called)
            if _has_verdict(called, -1, main, seen):
                return True
    return False


def _names_from_statement(code: Any, steps: list[Any], position: int) -> Iterator[str]:
    ended = ("POP_TOP", "STORE_NAME", "STORE_FAST")
    start = max((s.offset for s in steps if s.offset < position and s.opname in ended), default=-1)
    for step in steps:
        if step.offset > start and step.opname.startswith("LOAD") and step.argval in code.co_names:
            yield step.argval

"""Imported first: XYGLUE's packages have plain names, and a user's own can hide them."""

from importlib.util import find_spec
from pathlib import Path

from xyglue_core.errors import SetupError

for _name in ("runs", "thinking", "healing"):
    _spec = find_spec(_name)
    _found = Path(_spec.origin).resolve() if _spec and _spec.origin else None
    _ours = (Path(__file__).parent.parent / _name / "__init__.py").resolve()
    if _found != _ours:
        raise SetupError(
            f"XYGLUE's own package `{_name}` is hidden by {_found or 'another of that name'}. "
            "Rename that, or install XYGLUE in an environment of its own."
        )

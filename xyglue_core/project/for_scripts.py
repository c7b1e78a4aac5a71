"""Lends XYGLUE's readers to playbooks' scripts, so that no Brief has to hold them.

Run as a program, it starts the script that its first argument names. That may be on another
Python than XYGLUE's, so only libraries that need nothing compiled are shared.
"""

import json
import os
import runpy
import sys
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path

_LIBRARIES = ("bracex", "packaging", "tomlkit", "webencodings", "yaml")
_HERE = Path(__file__).resolve().parent


@cache
def _libraries() -> dict[str, Path]:
    specs = filter(None, map(find_spec, _LIBRARIES))
    return {spec.name: Path(spec.origin or "").resolve().parent for spec in specs}


def variables() -> dict[str, str]:
    places = {name: str(folder.parent) for name, folder in _libraries().items()}
    return {"XYGLUE_READER": str(_HERE / "outcomes"), "XYGLUE_LIBRARIES": json.dumps(places)}


def readable() -> list[Path]:
    own = (_HERE.parent / name for name in ("project", "text.py", "secret_files.py"))
    # Every command can read XYGLUE's own environment already.
    prefix = Path(sys.prefix).resolve()
    return [place for place in (*own, *_libraries().values()) if not place.is_relative_to(prefix)]


class _Shared:
    """Finds these packages and no others, since those beside them are not the scripts' to use."""

    def __init__(self) -> None:
        self._places = json.loads(os.environ["XYGLUE_LIBRARIES"])
        self._places["xyglue_core"] = str(_HERE.parents[1])

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._places[name]]) if name in self._places else None


if __name__ == "__main__":
    del sys.argv[0]
    sys.meta_path.insert(0, _Shared())
    sys.path.insert(0, str(Path(sys.argv[0]).parent))
    runpy.run_path(sys.argv[0], run_name="__main__")

"""Options that make ruff follow the project's settings, also those written for other tools."""

import contextlib
import json
import re
from pathlib import Path
from typing import Any

from chore import root_of, toml_of

from xyglue_core.project.declared import Declared
from xyglue_core.project.folder import whole_text
from xyglue_core.project.locks import python_versions
from xyglue_core.project.requirements import name_in
from xyglue_core.project.specifiers import name_of, parse

# ruff's defaults grow with each release. These are the ones that flake8's users expect too.
_UNCONFIGURED = ["E4", "E7", "E9", "F", "W2", "W6"]
_OLDEST_TARGET = 7


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,]+", re.sub(r"#.*", "", text))


def _has_settings(folder: Path) -> bool:
    tools = toml_of(folder / "pyproject.toml").get("tool", {})
    files = (".ruff.toml", "ruff.toml", ".flake8", "tox.ini", "setup.cfg")
    return bool({"ruff", "black"} & tools.keys()) or any((folder / n).exists() for n in files)


class RuffSettings:
    def __init__(self, root: Path) -> None:
        self._declared = Declared(root)
        # A workspace's package with no settings has those of the root.
        root = self._root = root if _has_settings(root) else root_of(root)
        tools = toml_of(root / "pyproject.toml").get("tool", {})
        own = [name for name in (".ruff.toml", "ruff.toml") if (root / name).exists()]
        self.file = own[0] if own else "pyproject.toml" if "ruff" in tools else None
        self._ruff: dict[str, Any] = toml_of(root / own[0]) if own else tools.get("ruff", {})
        self._black = {key.replace("_", "-"): v for key, v in tools.get("black", {}).items()}
        files = map(self._declared.ini, ("tox.ini", "setup.cfg", ".flake8"))
        flake8 = {key: value for file in files for key, value in file.get("flake8", {}).items()}
        self._flake8 = {key.replace("_", "-"): value for key, value in flake8.items()}

    def source(self) -> str:
        tools = {"flake8": self._flake8, "Black": self._black}
        others = " and ".join(name for name, settings in tools.items() if settings)
        if self.file:
            return f"the settings in {self.file}"
        return f"the project's settings for {others}" if others else "its basic rules"

    def version(self) -> str:
        """The release of ruff that the project asks for, as pip would be told it."""
        if required := self._ruff.get("required-version"):
            return f"=={required}" if required[0].isdigit() else str(required)
        pinned = self.pinned("ruff")
        # Before 0.3 there is no stable formatter, and no way to pass settings.
        return f"=={pinned}" if pinned and [int(n) for n in pinned.split(".")] >= [0, 3] else ""

    def uses_black(self) -> bool:
        hooks = whole_text(self._root / ".pre-commit-config.yaml")
        named = "black" in map(name_in, self._declared.requirements) or "id: black" in hooks
        has_moved_on = "format" in self._ruff or "ruff-format" in hooks
        return bool(self._black or named) and not has_moved_on

    def pinned(self, tool: str) -> str | None:
        """By a requirement, a lock or a pre-commit hook."""
        named = (r for r in map(parse, self._declared.requirements) if r and name_of(r) == tool)
        versions = [s.version for r in named for s in r.specifier if s.operator == "=="]
        for lock in ("uv.lock", "poetry.lock", "pdm.lock"):
            with contextlib.suppress(ValueError):
                versions += python_versions(whole_text(self._root / lock)).get(tool, [])
        hooks = whole_text(self._root / ".pre-commit-config.yaml")
        versions += re.findall(rf"""/{tool}(?:-pre-commit\S*)?\s+rev: ['"]?v?([\d.]+)""", hooks)
        return next((v for v in versions if re.fullmatch(r"\d+\.\d+\.\d+", v)), None)

    def oldest_python(self) -> int | None:
        """The minor version to keep the code valid for, unless ruff is told it already."""
        if "target-version" in self._ruff:
            return None
        return max(self._declared.oldest_python or 0, _OLDEST_TARGET)

    def options(self, known_rules: set[str]) -> list[str]:
        settings: dict[str, Any] = {}
        if oldest := self.oldest_python():
            settings["target-version"] = f"py3{oldest}"
        if not self.file:
            settings |= self._from_other_tools(known_rules)
        elif self._black and "format" not in self._ruff:
            settings |= self._quotes()
        # A TOML value is written as JSON is, but for the `=` in a table.
        values = {k: json.dumps(v, separators=(",", "=")) for k, v in settings.items() if v}
        return [word for key, value in values.items() for word in ("--config", f"{key}={value}")]

    def modernising(self) -> list[str]:
        """An option outranks a file, so what the file turns off has to be said again."""
        places = (self._ruff, self._ruff.get("lint", {}))
        ignored = (
            r for place in places for k in ("ignore", "extend-ignore") for r in place.get(k, [])
        )
        off = [rule for rule in ignored if rule.startswith("UP")]
        return [] if "UP" in off else ["--extend-select=UP", *(f"--ignore={rule}" for rule in off)]

    def _quotes(self) -> dict[str, Any]:
        return {
            "format.quote-style": self._black.get("skip-string-normalization") and "preserve",
            "format.skip-magic-trailing-comma": self._black.get("skip-magic-trailing-comma"),
        }

    def _from_other_tools(self, known_rules: set[str]) -> dict[str, Any]:
        def listed(*keys: str) -> list[str]:
            return _words(" ".join(self._flake8.get(key, "") + "\n" for key in keys))

        def rules(prefixes: list[str]) -> list[str]:
            ours = (rule for rule in known_rules if re.fullmatch(r"[EFW]\d+", rule))
            return sorted(rule for rule in ours if rule.startswith(tuple(prefixes)))

        per_file = re.findall(
            r"(\S+?) *: *((?:[A-Z]+\d*\b[ ,]*)+)", self._flake8.get("per-file-ignores", "")
        )
        chosen = set(rules(_UNCONFIGURED)) & set(rules(listed("select") or _UNCONFIGURED))
        chosen -= set(rules(listed("ignore", "extend-ignore")))
        length = self._black.get("line-length") or next(iter(listed("max-line-length")), 0)
        return {
            "lint.select": sorted(chosen) or ["E902"],
            "lint.per-file-ignores": {name: rules(_words(codes)) for name, codes in per_file},
            "extend-exclude": [n.rstrip("/") for n in listed("exclude", "extend-exclude")],
            "line-length": min(int(length), 320),
            **self._quotes(),
        }

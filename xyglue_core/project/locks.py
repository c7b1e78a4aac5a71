"""The versions that lock files hold. Each function raises ValueError for a broken one."""

import json
import posixpath
import re
import tomllib
from typing import Any

import yaml

from xyglue_core.project.manifests import table
from xyglue_core.project.specifiers import canonical

_YARN_ENTRY = re.compile(r'(?m)^(\S.*):\n +version:? "?([^"\s]+)')


def toml_packages(text: str) -> list[dict[str, Any]]:
    """The entries of uv's, Poetry's, PDM's or Cargo's lock."""
    listed = tomllib.loads(text).get("package", [])
    return [entry for entry in listed if isinstance(entry, dict) and "name" in entry]


def python_versions(text: str) -> dict[str, list[str]]:
    """Of the packages from an index. A lock may have one version for each Python."""
    versions: dict[str, list[str]] = {}
    for entry in toml_packages(text):
        source = table(entry, "source")
        from_an_index = not source or "registry" in source or source.get("type") == "legacy"
        if from_an_index and "version" in entry and entry.keys().isdisjoint({"path", "git", "url"}):
            name = canonical(entry["name"])
            versions.setdefault(name, []).append(entry["version"])
    return versions


class NodeLock:
    """npm's, pnpm's or either Yarn's, by the file's name."""

    def __init__(self, name: str, text: str) -> None:
        self._name = name
        self._data: dict[str, Any] = {}
        if name == "yarn.lock":
            for asked, version in _YARN_ENTRY.findall(text):
                for descriptor in asked.replace('"', "").split(", "):
                    self._data[descriptor.replace("@npm:", "@", 1)] = version
        elif name.endswith(".json"):
            self._data = table(json.loads(text))
        else:
            # The list of every package is most of the file, and slow to parse.
            self._data = yaml_in(text.rpartition("\n---\n")[2].partition("\npackages:")[0])

    def version(self, member: str, package: str, spec: str) -> str | None:
        """What the workspace's `member`, or its root, gets for this entry of its package.json."""
        if self._name == "yarn.lock":
            found = self._data.get(f"{package}@{spec}")
        elif self._name.endswith(".json"):
            places = (posixpath.join(place, "node_modules", package) for place in (member, ""))
            entries = [table(self._data, "packages", place) for place in places]
            entries.append(table(self._data, "dependencies", package))
            found = next(filter(None, entries), {}).get("version")
        else:
            importer = table(self._data, "importers", member or ".") or self._data
            sections = (table(importer, key) for key in importer if key.endswith("ependencies"))
            entry = next((section[package] for section in sections if package in section), None)
            found = table(entry).get("version", entry)
        return _release(found)

    def catalog_version(self, catalog: str, package: str) -> str | None:
        return _release(table(self._data, "catalogs", catalog, package).get("version"))


def yaml_in(text: str) -> dict[str, Any]:
    """Every value is text, or 1.10 would be read as 1.1."""
    try:
        return table(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _release(locked: object) -> str | None:
    """pnpm adds the versions of a package's peers."""
    found = re.match(r"\d+\.\d+\.\d+[^(_]*", str(locked))
    return found[0] if found else None

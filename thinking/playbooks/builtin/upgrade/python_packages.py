"""Upgrades with pip: the pins are opened on a scratch copy, and pip says what it would take."""

import json
import re
import shlex
from collections.abc import Callable
from functools import cache
from pathlib import Path

import python_tests
import rewriting as lists
from bench import synced_copy
from chore import SCRATCH, Stop, call, output_of, pip, python, toml_of
from judge import sift
from moves import UpgradePlan, Versions, ceiling, for_each, is_spared, is_wanted
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version
from results import SuiteResults
from shell import some

from xyglue_core.project.declared import Declared
from xyglue_core.project.folder import whole_text
from xyglue_core.project.manifests import table
from xyglue_core.project.specifiers import canonical, name_of, parse

_INDEX_OPTION = re.compile(r"(?m)^(?:-[if]\b|--(?:(?:extra-)?index-url|find-links|no-index)).*")


@cache
def python_version() -> str:
    asked = "import platform; print(platform.python_version())"
    return output_of([python(), "-c", asked], SCRATCH)[0].strip()


def applies(requirement: Requirement) -> bool:
    full = python_version()
    here = {"python_full_version": full, "python_version": full.rpartition(".")[0], "extra": ""}
    return not requirement.marker or requirement.marker.evaluate(here)


def _is_among(requirement: Requirement, names: Versions) -> bool:
    return name_of(requirement) in names and applies(requirement) and not requirement.url


def _index_options(folder: Path) -> list[str]:
    lines = _INDEX_OPTION.findall("\n".join(map(whole_text, lists.list_files(folder))))
    return shlex.split("\n".join(lines), comments=True)


class PipPackages:
    stack = "Python"
    order = staticmethod(Version)

    def movable(self, folder: Path) -> list[Requirement]:
        skipped = set[str]()
        for document in map(toml_of, lists.pyprojects(folder)):
            places = table(document, "tool", "uv", "sources")
            skipped |= {canonical(n) for n in places if "index" not in table(places, n)}
            skipped.add(canonical(table(document, "project").get("name", "")))
        listed = lists.requirements(folder)
        return [r for r in listed if applies(r) and not r.url and name_of(r) not in skipped]

    def versions(self, folder: Path) -> Versions:
        found = [(low, name_of(r)) for r in self.movable(folder) if (low := lists.least(r))]
        return {name: str(version) for version, name in sorted(found)}

    def direct(self, folder: Path) -> list[str]:
        return sorted({name_of(r) for r in self.movable(folder)} & self.versions(folder).keys())

    def newest(self, folder: Path, name: str) -> str | None:
        return self._newest(folder, name, "--ignore-requires-python")

    def _newest(self, folder: Path, name: str, *options: str) -> str | None:
        index = _index_options(folder)
        listing, _ = output_of([*pip(), "index", "versions", *index, *options, name], folder)
        found = re.search(r"Available versions: ([^,\s]+)", listing)
        return found[1] if found else None

    def plan(self, folder: Path, reach: str) -> UpgradePlan:
        current, plan = self.versions(folder), UpgradePlan()
        if not current:
            return plan
        # A pinned package may have to come along with one that the goal names.
        bounds = {
            name: self.bounds(version, reach if is_wanted(name) else "latest", version)
            for name, version in current.items()
            if not is_spared(name)
        }
        if not any(map(is_wanted, bounds)):
            return plan
        self._keep_oldest_python(folder, current, bounds, plan)
        trial = self.opened(folder, bounds, reach, plan)
        for name, version in self._resolve(trial, current, plan).items():
            if name in bounds and Version(version) > Version(current[name]):
                plan.moves[name] = version
        plan.moves = self._with_companions(folder, plan.moves)
        return self.visible(folder, plan)

    def _with_companions(self, folder: Path, moves: Versions) -> Versions:
        """The moves that the goal asks for, and those without which pip refuses them."""

        def conflict(staying: list[str]) -> str:
            trial = synced_copy("resolving", folder)
            self.apply(trial, {name: v for name, v in moves.items() if name not in staying})
            try:
                self._resolve(trial, moves, UpgradePlan())
            except Stop as error:
                return str(error)
            return ""

        if not any(map(is_wanted, moves)):
            return {}
        staying, _ = sift([name for name in moves if not is_wanted(name)], conflict)
        return {name: version for name, version in moves.items() if name not in staying}

    def bounds(self, version: str, reach: str, lowest: str) -> str:
        limit = ceiling(version, reach)
        return f">={Version(lowest).public}" + (f",<{limit}" if limit else "")

    def opened(self, folder: Path, bounds: dict[str, str], reach: str, plan: UpgradePlan) -> Path:
        lift_caps = reach not in ("minor", "patch")
        limiting = ("!=", *(() if lift_caps else lists.CAPS))
        for requirement in self.movable(folder):
            if own := [str(s) for s in requirement.specifier if s.operator in limiting]:
                plan.limits.setdefault(
                    name_of(requirement), f"the project asks for {','.join(own)}"
                )
        trial = synced_copy("resolving", folder)
        self.opened_in_place(trial, bounds, lift_caps)
        return trial

    def opened_in_place(self, folder: Path, bounds: dict[str, str], lift_caps: bool = True) -> None:
        def in_a_table(requirement: Requirement, text: str) -> str:
            if not _is_among(requirement, bounds):
                return text
            return lists.opened(requirement, bounds[name_of(requirement)], lift_caps)

        def in_a_list(requirement: Requirement, text: str) -> str:
            versions = in_a_table(requirement, "")
            return lists.with_range(requirement, versions) if versions else text

        lists.rewrite(folder, in_a_list, in_a_table)

    def visible(self, folder: Path, plan: UpgradePlan) -> UpgradePlan:
        """Without the moves that no file would show, such as 1.4.2 for `~=1.4`."""
        trial, current = synced_copy("resolving", folder), self.versions(folder)
        self.apply(trial, plan.moves)
        written = self.versions(trial)
        plan.moves = {n: v for n, v in plan.moves.items() if written.get(n) != current[n]}
        return plan

    def _keep_oldest_python(
        self, folder: Path, current: Versions, bounds: dict[str, str], plan: UpgradePlan
    ) -> None:
        """What a package asks of its users must exist for the oldest Python that it supports."""
        declared = Declared(folder)
        oldest = f"3.{min(declared.python_minors, default=0)}"
        if not declared.python or Version(oldest) >= Version(python_version().rpartition(".")[0]):
            return
        extras = (r for s in declared.sources if s.kind == "extra" for r in s.requirements)
        listed = map(Requirement, (*declared.runtime, *extras))
        names = {name_of(r) for r in listed if "python" not in str(r.marker)} & bounds.keys()
        for name, top in for_each(names, lambda n: self._newest_for(folder, n, oldest)).items():
            if top and top != self._newest(folder, name):
                bounds[name] += f",<={max(Version(top), Version(current[name])).public}"
                why = f"no newer wheel is for Python {oldest}, which the project supports"
                plan.limits[name] = why

    def _newest_for(self, folder: Path, name: str, minor: str) -> str | None:
        """By the wheels' own metadata: a folder or a mirror may not list which Python they need."""
        option = f"--python-version={minor}.99"
        words = [*pip(), "install", "-q", "--dry-run", "--no-deps", "--only-binary=:all:", option]
        words += [f"--target={SCRATCH / 'unused'}", "--report=-", *_index_options(folder)]
        below = ""
        # With --no-deps, an older pip does not read Requires-Python itself.
        while True:
            report, done = output_of([*words, name + below], folder, PIP_REQUIRE_VIRTUALENV="0")
            if not done.ok:
                return "0" if below else self._newest(folder, name, option)
            found = json.loads(report)["install"][0]["metadata"]
            if f"{minor}.99" in SpecifierSet(found.get("requires_python", "")):
                return str(found["version"])
            below = f"<{Version(found['version']).public}"

    def _resolve(self, trial: Path, current: Versions, plan: UpgradePlan) -> Versions:
        tested = [word for piece in python_tests.pieces(trial) for word in piece]
        others = [["-r", str(file.relative_to(trial))] for file in lists.list_files(trial)]
        for array in lists.arrays(toml_of(trial / "pyproject.toml")):
            others.append([text for text in array if isinstance(text, str)])
        unbuilt = [word for word in tested if word not in ("-e", ".")]
        everything = [word for piece in others for word in piece]
        for words in (tested + everything, unbuilt + everything):
            chosen, first_error = self._ask_pip(trial, words, plan)
            if not first_error:
                return chosen
        # Lists for other purposes, such as the documentation, need not agree with each other.
        chosen, error = self._ask_pip(trial, unbuilt, plan)
        if error:
            raise Stop(f"pip finds no versions that fit: {error}")
        for piece in others:
            more, error = self._ask_pip(trial, piece, plan)
            chosen = more | chosen
        if not chosen.keys() & current.keys():
            raise Stop(f"pip finds no versions that fit: {first_error}")
        for name in current.keys() - chosen.keys():
            plan.limits[name] = "pip finds no versions that fit the list that names it"
        return chosen

    def _ask_pip(self, trial: Path, words: list[str], plan: UpgradePlan) -> tuple[Versions, str]:
        if not words:
            return {}, ""
        report = SCRATCH / "resolved.json"
        options = ["--dry-run", "--ignore-installed", "--report", report]
        done = call([*pip(), "install", *options, *words], trial, PIP_REQUIRE_VIRTUALENV="0")
        if not done.ok:
            return {}, done.reason()
        packages = [item["metadata"] for item in json.loads(whole_text(report))["install"]]
        own = canonical(toml_of(trial / "pyproject.toml").get("project", {}).get("name", ""))
        for package in (p for p in packages if canonical(p["name"]) != own):
            for need in filter(None, map(parse, package.get("requires_dist", []))):
                if applies(need) and any(s.operator not in lists.FLOORS for s in need.specifier):
                    needs = f"{package['name']} {package['version']} needs {need.specifier}"
                    plan.limits.setdefault(name_of(need), needs)
        return {canonical(p["name"]): p["version"] for p in packages}, ""

    def apply(self, folder: Path, moves: Versions) -> None:
        settled = self.settled(folder)

        def by(move: Callable[[str, str, bool], str]) -> lists.Edit:
            def edit(requirement: Requirement, text: str) -> str:
                name = name_of(requirement)
                return (
                    move(text, moves[name], name not in settled)
                    if _is_among(requirement, moves)
                    else text
                )

            return edit

        lists.rewrite(folder, by(lists.moved), by(lists.moved_poetrys))

    def settled(self, folder: Path) -> set[str]:
        """Packages whose version a pin decides, so that a range elsewhere can stay as wide."""
        return {
            name_of(requirement)
            for requirement in self.movable(folder)
            if any(s.operator == "==" and "*" not in s.version for s in requirement.specifier)
        }

    def left_alone(self, folder: Path) -> list[str]:
        versioned = self.versions(folder)
        listed = [r for r in lists.requirements(folder) if is_wanted(r.name)]
        kinds = {
            "they name no version to move from": {
                name_of(r)
                for r in self.movable(folder)
                if name_of(r) not in versioned and r in listed
            },
            "they are for another Python or system": {r.name for r in listed if not applies(r)},
            "they come from an address": {r.name for r in listed if r.url},
        }
        left = [f"{some(sorted(names), 6)}: {why}" for why, names in kinds.items() if names]
        files = ("setup.py", "setup.cfg")
        in_code = [name for name in files if "install_requires" in whole_text(folder / name)]
        return left + [f"install_requires in {name}: that file is not edited" for name in in_code]

    def run_tests(self, folder: Path, moves: Versions) -> SuiteResults:
        # A range alone would let pip take something newer than the version under trial.
        # `~=1.4` and `==1.*` name a series, whose first release may not exist.
        series = {name for name, v in moves.items() if re.fullmatch(r"\d+(\.\d+)?", v)}
        pins = [f"{name}=={v}{'.*' if name in series else ''}" for name, v in sorted(moves.items())]
        return python_tests.run_tests(folder, pins)

    def starting_results(self, folder: Path) -> SuiteResults:
        """A test that an open range has already broken counts, if it passes at the floors."""
        results = python_tests.run_tests(folder)
        versions, settled = self.versions(folder), self.settled(folder)
        floors = {name: version for name, version in versions.items() if name not in settled}
        if floors and results.failed:
            results.add(self.run_tests(synced_copy("floors", folder), floors))
        return results

"""Reads the JUnit XML that a command wrote, as Maven and Gradle do unasked."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from xyglue_core.project.outcomes.places import Places
from xyglue_core.project.outcomes.records import add
from xyglue_core.project.outcomes.report import Case, Outcome
from xyglue_core.project.outcomes.text import shortened

_NOT_SEARCHED = {".git", "node_modules", "site-packages", "__pycache__", "incremental"}
_SOURCES = (".java", ".kt", ".groovy", ".scala")
_RUNNERS_FRAME = re.compile(r"(?m)^\tat (org\.(junit|gradle|apache\.maven)|java\.base|jdk)\b.*\n?")


def read_junit(folder: Path, since: int, places: Places, others_ran: bool) -> dict[str, Case]:
    """`since` is a file time. If `others_ran`, a report is most likely theirs or a test's output,
    so only tests whose class has a source file count."""
    reports, sources = [], defaultdict(list)
    for entry in _files(folder):
        if entry.name.endswith(_SOURCES):
            sources[entry.name.rpartition(".")[0]].append(entry.path)
        elif entry.name.endswith(".xml") and entry.stat().st_mtime_ns > since:
            reports.append(entry.path)
    tests: dict[str, Case] = {}
    for report in sorted(reports):
        seen: Counter[str] = Counter()
        for element in _test_cases(report):
            group, name = element.get("classname", ""), element.get("name", "")
            source = _source_of(group, report, sources)
            if others_ran and not source:
                continue
            file = places.file(source or element.get("file") or _module_of(report, folder))
            group = group.rpartition(".")[2] if source else group
            test = places.neutral(f"{file}::{' > '.join(filter(None, (group, name)))}")
            seen[test] += 1
            outcome, output = _outcome(element)
            title = places.neutral(re.split(r"[(\[{]", name)[0].strip())
            case = Case(outcome, file, title, shortened(places.neutral(output)))
            add(tests, test if seen[test] == 1 else f"{test} #{seen[test]}", case)
    return tests


def _files(folder: Path) -> Iterator[os.DirEntry[str]]:
    waiting = [str(folder)]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    yield entry
                elif entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_SEARCHED:
                    waiting.append(entry.path)


def _test_cases(report: str) -> list[ElementTree.Element]:
    with suppress(OSError, ValueError, LookupError, ElementTree.ParseError):
        with Path(report).open("rb") as file:
            if b"<testsuite" not in file.read(4096):
                return []
        return list(ElementTree.parse(report).iter("testcase"))
    return []


def _source_of(group: str, report: str, sources: dict[str, list[str]]) -> str | None:
    """Of the files that could hold a class, the nearest to its report."""
    outer = group.partition("$")[0]
    named = sorted(sources.get(outer.rpartition(".")[2], ()))
    ending = "/" + outer.replace(".", "/")
    return max(
        [path for path in named if path.rpartition(".")[0].endswith(ending)] or named,
        key=lambda path: len(os.path.commonpath([path, report])),
        default=None,
    )


def _module_of(report: str, folder: Path) -> str:
    """The folder that was built, as far as the place of its report tells."""
    inside = re.match(r"(.+?)/(target|build)/", str(Path(report).relative_to(folder)))
    return inside[1] if inside else "."


def _outcome(element: ElementTree.Element) -> tuple[Outcome, str]:
    for child in element:
        if child.tag in ("failure", "error"):
            message, text = child.get("message", ""), _RUNNERS_FRAME.sub("", child.text or "")
            return "failed", text if message in text else f"{message}\n{text}"
    skipped = element.find("skipped")
    return ("passed", "") if skipped is None else ("skipped", skipped.get("message", ""))

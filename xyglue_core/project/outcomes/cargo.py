"""Stands in for `cargo test`. Stable Rust has no report but the printed one, so this reads that,
and asks cargo for JSON only to learn which source each test program was built from."""

import json
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from xyglue_core.project.outcomes.shim import Recorder, RunningProgram, output_of, show
from xyglue_core.project.outcomes.text import without_escapes

_QUIET = ("-q", "--quiet")
_TARGETS = re.compile(r"--(lib|bins?|tests?|examples?|bench(es)?|all-targets|doc)(=|$)")
_STATUS = re.compile(r" *[A-Z][a-z]+(-tests)? (?<=^.{13})")
_PROGRAM = re.compile(r" +Running (?:.*\((.+)\)|`(?:\w+=\S* )*(\S+).*`)$")
_TEST = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (?:(ok|FAILED|ignored)(?:, (.*))?$)?")
_DOC_TEST = re.compile(r"(.+?) - (?:(.*) )?\(line (\d+)\)(?: - .*)?")
_UNBUILT = re.compile(r"error: could not compile `(.+?)`(?: \((\w[\w ]*?)(?: \"(.+?)\")?[ )])?")
_OUTCOMES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_DOTS = {"ok": ".", "FAILED": "F", "ignored": "i"}


def main(cargo: str, *arguments: str) -> int:
    recorder = Recorder()
    end = arguments.index("--") if "--" in arguments else len(arguments)
    if any(re.match(r"--(no-run|list|help|message-format|format)\b|-h$", w) for w in arguments):
        return subprocess.call([cargo, *arguments])
    # The quiet form names no tests, so it is made here from the full one.
    quiet = any(word in _QUIET for word in arguments)
    own = [word for word in arguments[:end] if word not in (*_QUIET, "--no-fail-fast")]
    passed_on = [word for word in arguments[end + 1 :] if word not in _QUIET]
    passed_on += _filters(recorder)
    words = [cargo, *own, "--no-fail-fast", "--message-format=json-render-diagnostics"]

    @cache
    def packages() -> list[Any]:
        manifest = re.findall(r"\0--manifest-path[=\0]([^\0]+)", "\0".join(words))
        asked = [cargo, "metadata", "--no-deps", "--offline", "--format-version=1"]
        asked += [f"--manifest-path={path}" for path in manifest]
        return list(json.loads(output_of(*asked) or "{}").get("packages", []))

    def run(*targets: str, shown: bool) -> tuple[int, _Listing]:
        listing = _Listing(recorder, quiet, shown)
        running = RunningProgram([*words, *targets, "--", *passed_on], subprocess.STDOUT)
        for line in running:
            listing.read(line)
        listing.finish_program()
        return running.status(), listing

    status, listing = run(shown=True)
    unloaded = listing.record_unbuilt(packages()) if status and not listing.built else set()
    # cargo runs nothing if one file of tests does not compile. The others are run here, unseen.
    if unloaded and all(map(Path.is_file, unloaded)) and not any(map(_TARGETS.match, own)):
        selected = [p for p in packages() if p["manifest_path"] in listing.manifests]
        for targets in dict.fromkeys(_each_target(selected, unloaded)):
            run(*targets, shown=False)[1].record_unbuilt(packages())
    return status


def _filters(recorder: Recorder) -> list[str]:
    """A documentation test is asked for by its file, since its line may have moved."""
    if not recorder.wanted_names():
        return []
    return [
        Path(file).name if name.startswith("(doc)") else name
        for file, names in recorder.only.items()
        for name in names
    ]


def _each_target(packages: list[Any], unloaded: set[Path]) -> Iterator[tuple[str, ...]]:
    for target in (target for package in packages for target in package["targets"]):
        kind = target["kind"][0]
        if target["test"] and Path(target["src_path"]) not in unloaded:
            named = kind in ("bin", "test", "example", "bench")
            yield (f"--{kind}", target["name"]) if named else ("--lib",)
        if target["doctest"]:
            yield ("--doc",)


def _source_of(root: Path, test: str) -> Path:
    """The file of the innermost module that has one."""
    source, folder = root, root.parent
    for module in test.split("::")[:-1]:
        folder /= module
        files = (folder.with_name(f"{module}.rs"), folder / "mod.rs")
        source = next(filter(Path.is_file, files), source)
    return source


class _Listing:
    def __init__(self, recorder: Recorder, quiet: bool, shown: bool) -> None:
        self._recorder, self._quiet, self._shown = recorder, quiet, shown
        self.built = False
        self.manifests: set[str] = set()
        self._errors: list[str] = []
        self._programs: dict[str, Path] = {}
        self._libraries: dict[str, Path] = {}
        self._start_program(None)

    def _start_program(self, root: Path | None) -> None:
        self._root = root
        # None for a test whose line was broken up by what it printed.
        self._results: dict[str, str | None] = {}
        self._printed: dict[str, list[str]] = defaultdict(list)
        self._section, self._listing, self._ended = "", True, False

    def read(self, line: str) -> None:
        if not self.built and line.startswith('{"reason":'):
            self._read_message(json.loads(line))
            return
        text = without_escapes(line).rstrip("\n")
        is_status = bool(_STATUS.match(text))
        if not self.built:
            if not is_status:
                self._errors.append(text)
        elif program := _PROGRAM.match(text):
            self.finish_program()
            self._start_program(self._programs.get(Path(program[1] or program[2]).name, self._root))
        elif crate := re.fullmatch(r"   Doc-tests (\S+)", text):
            self.finish_program()
            self._start_program(self._libraries.get(crate[1].replace("-", "_")))
        elif self._listing and (test := _TEST.match(text)):
            self._results[test[1]] = test[2]
            self._printed[test[1]] = [test[3] or ""] if test[2] else [text[test.end() :]]
            self._section = "" if test[2] else test[1]
            if self._quiet and test[2]:
                line = _DOTS[test[2]]
        else:
            is_status = is_status and self._root is None
            self._read_other(text)
        if self._shown and not (self._quiet and is_status):
            show(line, error=is_status or not self.built or text.startswith("error: "))

    def _read_message(self, message: dict[str, Any]) -> None:
        if message["reason"] == "build-finished":
            self.built = message["success"]
        elif message["reason"] == "compiler-artifact":
            target = message["target"]
            self.manifests.add(message.get("manifest_path", ""))
            if message["executable"]:
                self._programs[Path(message["executable"]).name] = Path(target["src_path"])
            if target["doctest"] and "path+file:" in message["package_id"]:
                self._libraries[target["name"].replace("-", "_")] = Path(target["src_path"])

    def _read_other(self, text: str) -> None:
        if text in ("failures:", "successes:"):
            self._listing, self._section = False, text
        elif text.startswith("test result: "):
            self._listing, self._ended, self._section = False, True, ""
        elif re.fullmatch(r"running \d+ tests?", text) and self._ended:
            self._listing, self._ended = True, False  # rustdoc lists its tests in several batches
        elif heading := re.fullmatch(r"---- (.+) stdout ----", text):
            self._section = heading[1]
        elif self._section == "failures:" and text.startswith("    "):
            for name in (text[4:], f"{text[4:]} - compile", f"{text[4:]} - compile fail"):
                if name in self._results:
                    self._results[name] = "FAILED"
        elif not text.startswith("note: run with `RUST_BACKTRACE"):
            self._printed[self._section].append(re.sub(r"^(thread '.*') \(\d+\)", r"\1", text))

    def finish_program(self) -> None:
        if self._root is None:
            return
        for name, file, test, title in self._identities(self._root):
            result = self._results[name] or ("ok" if self._ended else "FAILED")
            printed = self._printed[name] or self._printed[name.partition(" - compile")[0]]
            output = "" if result == "ok" else "\n".join(printed)
            source = file if _DOC_TEST.fullmatch(name) else _source_of(file, test)
            details = {"title": title, "output": output, "source": source}
            self._recorder.write(file, test, _OUTCOMES[result], **details)
        rest = "\n".join(self._printed[""])
        if not self._ended and re.search(r"(?m)^(running \d+ test|error: )", rest):
            self._recorder.write(self._root, "", "unloaded", output=rest)

    def _identities(self, root: Path) -> Iterator[tuple[str, Path, str, str]]:
        """A documentation test is named after its line, which moves, so it is numbered instead."""
        examples = [found for name in self._results if (found := _DOC_TEST.fullmatch(name))]
        seen: Counter[tuple[str, str]] = Counter()
        for found in sorted(examples, key=lambda found: int(found[3])):
            path, item = found[1], found[2] or ""
            seen[path, item] += 1
            number = f" #{seen[path, item]}" if seen[path, item] > 1 else ""
            file = next(filter(Path.is_file, (above / path for above in root.parents)), root)
            yield found[0], file, f"(doc) {item}".strip() + number, item.rpartition("::")[2]
        for name in self._results:
            if not _DOC_TEST.fullmatch(name):
                yield name, root, name, name.rpartition("::")[2]

    def record_unbuilt(self, packages: list[Any]) -> set[Path]:
        """An integration test or an example stands for itself, and anything else for its crate."""
        errors = "\n".join(self._errors)
        places = set()
        for name, kind, target in _UNBUILT.findall(errors):
            for package in (package for package in packages if package["name"] == name):
                self.manifests.add(package["manifest_path"])
                alone = kind in ("test", "example", "bench")
                files = [
                    Path(each["src_path"])
                    for each in package["targets"]
                    if alone and (each["kind"], each["name"]) == ([kind], target)
                ]
                places.update(files or [Path(package["manifest_path"]).parent])
        paragraphs = re.split(r"(?m)^(?=error|warning)", errors)
        output = "".join(part for part in paragraphs if not part.startswith("warning"))
        for place in places:
            self._recorder.write(place, "", "unloaded", output=output)
        return places

"""The releases that today's code keeps its promises to, as git's history has them."""

import io
import os
import re
import subprocess
import tarfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest

# A new release is one more line.
COMMITS = {
    "0.1.0": "8f6b35db075b62e25f7cf80a30bfeedaa6685686",
}

ROOT = Path(__file__).parents[2]

# Commands and names that no longer work, each with the words of its upgrade step in the changelog.
BROKEN_ON_PURPOSE = {
    r".*-m benchmarks\.evaluation": ["benchmarks.evaluation", "xyglue evaluate"],
    r"schemas .*\b(Reply|Use|Voice|Recollection) is gone": [
        *("OpenAPI", "`Reply`", "`Use`", "`Voice`", "`Recollection`")
    ],
    r"operations .* was '(away|capture|team|runs_learning)_": ["OpenAPI", "`operationId`"],
}


def _git(*arguments):
    return subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True, check=True).stdout


@dataclass(frozen=True)
class Release:
    version: str
    commit: str

    def __str__(self):
        return self.version

    @cached_property
    def is_in_history(self):
        try:
            _git("cat-file", "-e", f"{self.commit}^{{tree}}")
        except (subprocess.CalledProcessError, FileNotFoundError):
            return False
        return True

    def require(self):
        """Skip on a user's machine, saying why. In CI the promises must not go unchecked."""
        if not self.is_in_history:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                f"Release {self} is the commit {self.commit[:7]}, which this checkout's history "
                "lacks. Use a full clone, or run `git fetch --unshallow`."
            )
        return self

    def _archive(self, *patterns):
        return tarfile.open(fileobj=io.BytesIO(_git("archive", self.commit, *patterns)))

    def files(self, *patterns):
        """The text of each file that these git pathspecs match."""
        with self._archive(*patterns) as archive:
            return {f.name: archive.extractfile(f).read().decode() for f in archive if f.isfile()}

    def unpack(self, folder):
        with self._archive() as archive:
            # Only Python 3.11.4 and later have the filters.
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
        return folder

    @cached_property
    def manual(self):
        pages = self.files("README.md", "docs/*.md")
        return {Path(name).stem: text for name, text in pages.items()}

    @cached_property
    def examples(self):
        """Every fenced block of the manual that names its language."""
        return [
            Example(page, language, text)
            for page, markdown in self.manual.items()
            for language, text in re.findall(r"^```(\w*)\n(.*?)^```", markdown, re.M | re.S)
            if language
        ]


@dataclass(frozen=True)
class Example:
    page: str
    language: str
    text: str

    @property
    def file_name(self):
        """An example that is a whole file names it in its first line."""
        named = re.match(r"# (\w+\.\w+)\n", self.text)
        return named and named[1]


RELEASES = [Release(version, commit) for version, commit in COMMITS.items()]


def assert_upgrade_step(*phrases):
    """One entry or table row of the changelog must hold all of these."""
    entries = re.split(r"\n(?=[-|#\n])", (ROOT / "CHANGELOG.md").read_text())
    assert any(
        all(p.lower() in " ".join(entry.lower().split()) for p in phrases) for entry in entries
    ), f"This was broken on purpose, so CHANGELOG.md needs its upgrade step, with {phrases}."

"""A throwaway copy of the repository, in which any commit can be checked out."""

import os
import subprocess
from pathlib import Path

from xyglue_core.text import decode

# The same date every time gives the same uncommitted work the same id in a path and in the check.
_SAME_ID = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "XYGLUE"), ("EMAIL", "xyglue@localhost"), ("DATE", "@0 +0000"))
}
_ENVIRONMENTS = ("node_modules", ".venv", "venv", "*.egg-info")
_SECRET = (".env", ".env.*", "*.env", ".envrc", "*.key", "*.pem", ".netrc", ".pypirc")
_MOST_DIFF_CHARACTERS = 12_000


class CommitHistory:
    """Uncommitted work counts as one more commit, `present`, on top of `head`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.head = self.git("rev-parse", "--verify", "--quiet", "HEAD", check=False).strip()
        if not self.head:
            raise SystemExit("The repository has no commits.")
        # Built files and environments have to outlast commits whose .gitignore was shorter.
        ignored = self._names("ls-files", "-z", "-oi", "--exclude-standard", "--directory")
        (root / ".git/info").mkdir(exist_ok=True)
        with (root / ".git/info/exclude").open("a", errors="surrogateescape") as rules:
            print("", *_ENVIRONMENTS, *(f"/{name}" for name in ignored), sep="\n", file=rules)
        self.git("add", "--all")
        self.present = self.head
        if self.git("diff", "--cached", "--name-only"):
            tree = self.git("write-tree").strip()
            self.present = self.git("commit-tree", tree, "-p", self.head, "-m", "Now").strip()
        # The index marks the secret files that were left out, which would hinder a checkout.
        self.git("read-tree", self.present)

    def git(self, *arguments: str, check: bool = True) -> str:
        done = subprocess.run(
            ["git", *arguments], cwd=self.root, env=os.environ | _SAME_ID, capture_output=True
        )
        if check and done.returncode:
            raise SystemExit(f"git {arguments[0]} failed: {decode(done.stderr)}")
        return os.fsdecode(done.stdout)

    def _names(self, *arguments: str) -> list[str]:
        return self.git(*arguments).split("\0")[:-1]

    def check_out(self, commit: str) -> None:
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        self.git("clean", "-fdq")
        for entry in self._names("ls-files", "-z", "--stage"):
            mode, wanted, rest = entry.split(" ", 2)
            folder = rest.partition("\t")[2]
            if mode == "160000" and (self.root / folder / ".git").exists():
                self.git("-C", folder, "checkout", "-qf", "--detach", wanted, check=False)

    def line(self, tip: str) -> list[str]:
        """The tip and its first parents, newest first."""
        return self.git("rev-list", "--first-parent", tip).split()

    def parents(self, commit: str) -> list[str]:
        return self.git("rev-list", "--parents", "-1", commit).split()[1:]

    def resolve(self, short: str) -> str:
        return self.git("rev-parse", "--verify", "--quiet", short, check=False).strip() or short

    def includes(self, commit: str) -> bool:
        return commit in self.git("rev-list", self.present).split()

    def touched(self, tip: str) -> dict[str, set[str]]:
        """The files that each commit of a line changed; for a merge, those that it brought in."""
        options = ("--first-parent", "-m", "--name-only", "--no-renames", "--format=%x00%H")
        entries = self.git("-c", "core.quotePath=false", "log", *options, tip).split("\0")[1:]
        return {lines[0]: set(filter(None, lines[1:])) for lines in map(str.splitlines, entries)}

    @property
    def is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() == "true"

    def is_uncommitted(self, commit: str) -> bool:
        return commit == self.present != self.head

    def title(self, commit: str) -> str:
        if self.is_uncommitted(commit):
            return "your uncommitted changes"
        return self.git("log", "-1", "--format=%h (%<(72,trunc)%s", commit).strip() + ")"

    def show(self, commit: str) -> str:
        """Its message and diff, without secret files. A merge is compared with its first parent."""
        style = "--format=" if self.is_uncommitted(commit) else "--format=medium"
        header = self.git("log", "-1", style, commit)
        hidden = [f":(exclude,glob)**/{pattern}" for pattern in _SECRET]
        diff = self.git("diff", "--stat", "--patch", f"{commit}^", commit, "--", *hidden)
        if len(diff) > _MOST_DIFF_CHARACTERS:
            diff = diff[:_MOST_DIFF_CHARACTERS].rpartition("\n")[0] + "\n[The diff goes on.]"
        return decode(os.fsencode(f"{header}\n{diff}")).strip()

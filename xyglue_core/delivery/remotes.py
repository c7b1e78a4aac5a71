"""Which of a repository's remotes are on GitHub, and what their branches hold."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass

from xyglue_core.delivery.programs import Git, ProgramFailed, run
from xyglue_core.text import decode

_ADDRESS = re.compile(
    r"(?:(?P<scheme>https?|ssh|git\+ssh|git)://(?:[^/]*@)?(?P<host>\w[\w.-]*)(?::\d+)?/"
    r"|(?:[\w.-]+@)?(?P<alias>\w[\w.-]*):/?)"
    r"(?P<name>[\w-]+/(?!\.+/?$)[\w.-]+?)(?:\.git)?/?"
)
# The order in which gh takes them for the repository that a pull request goes to.
_USUAL_BASES = ("upstream", "github", "origin")


@dataclass(frozen=True)
class Remote:
    git: Git
    name: str
    host: str
    # As OWNER/NAME.
    repository: str
    # It stands for the remote's push address, which may be another repository than it fetches.
    is_for_pushing: bool = False

    def tip(self, branch: str) -> str:
        """Its commit, which is fetched without moving any ref. Empty if there is no such branch."""
        ref, source = f"refs/heads/{branch}", self.name
        if self.is_for_pushing:
            source = self.git("remote", "get-url", "--push", "--", self.name)
        listed = (
            entry.split("\t") for entry in self.git("ls-remote", "--", source, ref).split("\n")
        )
        commit = next((entry[0] for entry in listed if entry[-1] == ref), "")
        if commit and not self.git.commit(commit):
            only_objects = ("--no-write-fetch-head", "--refmap=", "--no-tags", "--no-auto-gc")
            self.git("fetch", *only_objects, "--no-recurse-submodules", "--", source, ref)
        return commit

    def push(self, commit: str, branch: str, *, is_new: bool) -> None:
        """It only ever adds: the empty lease holds for a branch that does not exist."""
        ref = f"refs/heads/{branch}"
        lease = [f"--force-with-lease={ref}:"] if is_new else []
        only_this = ("--no-follow-tags", "--recurse-submodules=no")
        self.git("push", *lease, *only_this, "--", self.name, f"{commit}:{ref}")


def bases(git: Git) -> list[Remote]:
    """Where a pull request may go, the likeliest first. `gh repo set-default` decides."""
    names = sorted(git("remote").split(), key=lambda name: (*_USUAL_BASES, name).index(name))
    found = list(filter(None, (_remote(git, name) for name in names)))
    return sorted(found, key=lambda r: git.ask("config", f"remote.{r.name}.gh-resolved") != "base")


def heads(git: Git, branch: str) -> list[Remote]:
    """Where the user may push, in git's own order for a new branch."""
    settings = (f"branch.{branch}.pushRemote", "remote.pushDefault")
    names = git("remote").split()
    first = [*(git.ask("config", setting) for setting in settings), "origin"]
    ordered = dict.fromkeys(name for name in [*first, *names] if name in names)
    return list(filter(None, (_remote(git, name, is_for_pushing=True) for name in ordered)))


def _remote(git: Git, name: str, *, is_for_pushing: bool = False) -> Remote | None:
    """An address is read as it is written, and else as `insteadOf` rewrites it."""
    written = git.ask("config", f"remote.{name}.pushurl") if is_for_pushing else ""
    written = written or git.ask("config", f"remote.{name}.url")
    rewritten = git.ask("remote", "get-url", *(["--push"] if is_for_pushing else []), "--", name)
    found = [match for url in (written, rewritten) if (match := _ADDRESS.fullmatch(url))]
    # A shorthand such as `gh:acme/shop` looks like an address for ssh.
    address = min(found, key=lambda m: "." not in (m["host"] or m["alias"]), default=None)
    if address is None:
        return None
    host = address["host"] or address["alias"]
    if address["alias"] or "ssh" in address["scheme"]:
        host = _behind_alias(git, host)
    host = re.sub(r"^(?:www|ssh)\.(?=github\.com$)", "", host.lower())
    return Remote(git, name, host, address["name"], is_for_pushing)


def _behind_alias(git: Git, host: str) -> str:
    """People with two accounts name GitHub twice in their ssh settings. This only reads those."""
    if shutil.which("ssh"):
        with suppress(ProgramFailed):
            settings = decode(run(git.top, "ssh", "-G", host))
            if real := re.search(r"^hostname (\S+)", settings, re.MULTILINE):
                return real[1]
    return host

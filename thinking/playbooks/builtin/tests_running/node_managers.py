"""A Node project's package manager, in the version that wrote its lock."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from shell import run

from xyglue_core.project.folder import whole_text
from xyglue_core.project.requirements import json_in

LOCKS = ("pnpm-lock.yaml", "yarn.lock", "npm-shrinkwrap.json", "package-lock.json")


@dataclass(frozen=True)
class Manager:
    # "npm", "pnpm", "yarn", or "berry" for Yarn 2 and later.
    kind: str
    version: str = ""
    lock: str | None = None

    @property
    def name(self) -> str:
        return "Yarn" if self.kind in ("yarn", "berry") else self.kind

    @property
    def through_npx(self) -> str:
        """The command that works wherever Node is."""
        if self.kind == "berry":
            yarn = f"npx --yes -p @yarnpkg/cli-dist@{self.version} yarn"
            return f"YARN_NODE_LINKER=node-modules {yarn}"
        return "npm" if self.kind == "npm" else f"npx --yes {self.kind}@{self.version}"

    def around(self, part: str) -> str:
        """A part of a script, which may call the manager by its name."""
        if self.command() == self.kind:
            return part
        package = "@yarnpkg/cli-dist" if self.kind == "berry" else self.kind
        return f"npx --yes -p {package}@{self.version} -c {shlex.quote(part)}"

    def command(self) -> str:
        """The machine's own if that is the right one, which saves a download."""
        if self.kind in ("pnpm", "yarn"):
            installed = run(f"{self.kind} --version", Path("/")).output.strip()
            if f"{installed}.".startswith(f"{self.version}."):
                return self.kind
        return self.through_npx


def manager_of(root: Path) -> Manager:
    pinned = re.match(
        r"(npm|pnpm|yarn)@(\d[\d.]*)",
        str(json_in(whole_text(root / "package.json")).get("packageManager")),
    )
    locks = [name for name in LOCKS if (root / name).is_file()]
    own = [name for name in locks if not pinned or _tool(name) == pinned[1]]
    lock = next(iter(own), None)
    text = whole_text(root / lock) if lock else ""
    unlocked = "pnpm" if (root / "pnpm-workspace.yaml").is_file() else "npm"
    tool = pinned[1] if pinned else _tool(lock) if lock else unlocked
    if tool == "pnpm":
        written = re.search(r"lockfileVersion: '?(\d)", text)
        version = {"5": "7", "6": "8"}.get(written[1] if written else "", "10")
        return Manager("pnpm", pinned[2] if pinned else version, lock)
    if tool == "yarn":
        version = pinned[2] if pinned else "4" if "__metadata:" in text else "1"
        return Manager("yarn" if version.partition(".")[0] == "1" else "berry", version, lock)
    return Manager("npm", lock=lock)


def _tool(lock: str) -> str:
    return {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}.get(lock, "npm")

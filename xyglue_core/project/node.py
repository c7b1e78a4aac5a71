"""Reading a Node project."""

import re
from typing import Any

from xyglue_core.project.facts import Stack
from xyglue_core.project.folder import Folder
from xyglue_core.project.installing import node_tool, reader_of
from xyglue_core.project.manifests import (
    frameworks_among,
    parsed,
    table,
)
from xyglue_core.project.workspaces import members_of

_IN_EVERY_MEMBER = {
    "npm": "npm run {} --workspaces --if-present",
    "pnpm": "pnpm -r run {}",
    "yarn": "yarn workspaces run {}",
    "yarn 2": "yarn workspaces foreach -A run {}",
    "bun": "bun run --filter '*' {}",
}
_LINTERS = {
    "eslint": "eslint .",
    "@biomejs/biome": "biome lint",
    "standard": "standard",
    "xo": "xo",
}
# These are compiled away, so even an application lists them among its development tools.
_BUILT_WITH = {"svelte", "@sveltejs/kit", "nuxt", "electron", "prisma"}


def read_node(folder: Folder) -> Stack:
    manifest = parsed(folder, "package.json")
    members = members_of(folder, "Node")
    packages = [parsed(folder, f"{member}/package.json") for member in members]
    version = str(manifest.get("packageManager")).partition("@")[2]
    manager = node_tool(reader_of(folder))
    modern = folder.has(".yarnrc.yml") or version[:2] not in ("", "1.")

    def command(script: str) -> str | None:
        if has_script(manifest, script):
            return script_command(manager, script)
        having = [has_script(package, script) for package in packages]
        runner = "yarn 2" if manager == "yarn" and modern else manager
        # The first yarn stops at a member that lacks the script.
        runner = "npm" if runner == "yarn" and not all(having) else runner
        return _IN_EVERY_MEMBER[runner].format(script) if any(having) else None

    used = {name for package in (manifest, *packages) for name in _used(package)} - {"typescript"}
    used |= {"typescript"} if _is_typescript(folder) else set()
    tools = table(manifest, "devDependencies")
    linter = next((f"npx --no {run}" for name, run in _LINTERS.items() if name in tools), None)
    return Stack(
        language="Node",
        members=members,
        frameworks=frameworks_among("Node", used),
        package_manager=manager,
        test_command=command("test"),
        lint_command=command("lint") or linter,
        test_files=[
            *("tests/", "test/", "__tests__/", "*.test.*", "*.spec.*", "/test.js"),
            *("/jest.config.*", "/vitest.config.*", "/.mocharc.*"),
        ],
    )


def script_command(manager: str, script: str) -> str:
    # `bun test` is bun's own runner, not the script.
    is_short = script == "test" and manager != "bun"
    return f"{manager} {script}" if is_short else f"{manager} run {script}"


def has_script(manifest: dict[str, Any], name: str) -> bool:
    script = str(table(manifest, "scripts").get(name) or "")
    # `npm init` writes a test script that only complains.
    return bool(script.strip()) and "no test specified" not in script


def _is_typescript(folder: Folder) -> bool:
    """Plenty of JavaScript packages install the compiler only to check their declarations."""
    sources = folder.find("*.ts", "*.tsx", "*.mts")
    return any(not re.search(r"\.d\.m?ts$|test|types|typings|\.config\.", path) for path in sources)


def _used(manifest: dict[str, Any]) -> set[str]:
    """A library's development tools are left out: it may test itself against any framework."""
    tools = set(table(manifest, "devDependencies"))
    needed = {*table(manifest, "dependencies"), *table(manifest, "peerDependencies")}
    return needed | (tools if manifest.get("private") else tools & _BUILT_WITH)

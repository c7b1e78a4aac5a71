"""Reading Go and Rust projects, and Makefiles."""

import re
import shlex

from xyglue_core.project.facts import Stack
from xyglue_core.project.folder import Folder
from xyglue_core.project.manifests import frameworks_among, members_of, parsed, table, texts

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_DIRECT_MODULE = re.compile(r"^(?:require)?[ \t]+[\w.-]+/(\S+?)(?:/v\d+)? v(?!.*indirect)", re.M)


def read_go(folder: Folder) -> Stack:
    work = re.sub(r"//.*", "", folder.read("go.work"))
    used = " ".join(map("".join, re.findall(r"^use\s*(?:\(([^)]*)\)|(.*))", work, re.MULTILINE)))
    members = members_of(folder, "go.mod", used.replace('"', "").split())
    modules = "\n".join(folder.read(f"{place}/go.mod") for place in (".", *members))
    # `./...` stops at the edge of a module, so each one is named.
    places = ["."] * (folder.has("go.mod") or not members) + [f"./{member}" for member in members]
    packages = shlex.join(f"{place}/..." for place in places)
    configured = any(name.startswith(".golangci.") for name in folder.entries)
    return Stack(
        language="Go",
        members=members,
        frameworks=frameworks_among("Go", _DIRECT_MODULE.findall(modules)),
        package_manager="go",
        test_command=f"go test -v {packages}" if folder.find("*_test.go") else None,
        lint_command=f"{'golangci-lint run' if configured else 'go vet'} {packages}",
        test_files=["*_test.go", "testdata/"],
    )


def read_rust(folder: Folder) -> Stack:
    manifest = parsed(folder, "Cargo.toml")
    workspace = table(manifest, "workspace")
    left_out = [f"!{pattern}" for pattern in texts(workspace.get("exclude"))]
    members = members_of(folder, "Cargo.toml", texts(workspace.get("members")) + left_out)
    crates = [manifest, *(parsed(folder, f"{member}/Cargo.toml") for member in members)]
    scope = " --workspace" * bool(members)
    return Stack(
        language="Rust",
        members=members,
        frameworks=frameworks_among("Rust", (n for c in crates for n in table(c, "dependencies"))),
        package_manager="cargo",
        # Rust keeps unit tests inside the source, so no file name tells whether there are any.
        test_command=f"cargo test{scope}",
        lint_command=f"cargo clippy{scope}",
        test_files=["tests/"],
    )


def read_make(folder: Folder) -> Stack | None:
    name = next((name for name in _MAKEFILES if name in folder.entries), None)
    if name is None:
        return None
    rules = re.findall(r"^([\w .-]+):(?!:?=)", folder.read(name), re.MULTILINE)
    targets = {target for rule in rules for target in rule.split()}
    target = next((target for target in ("test", "tests", "check") if target in targets), None)
    return Stack(
        language="Make",
        test_command=target and f"make {target}",
        lint_command="make lint" if "lint" in targets else None,
        test_files=["tests/", "test/", f"/{name}"],
    )

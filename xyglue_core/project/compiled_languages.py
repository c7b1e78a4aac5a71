"""Reading Go, Rust and Java projects."""

import re
import shlex
import shutil

from xyglue_core.project.facts import Stack
from xyglue_core.project.folder import Folder
from xyglue_core.project.manifests import frameworks_among, parsed, table
from xyglue_core.project.workspaces import members_of

GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_DIRECT_MODULE = re.compile(r"^(?:require)?[ \t]+[\w.-]+/(\S+?)(?:/v\d+)? v(?!.*indirect)", re.M)


def read_go(folder: Folder) -> Stack:
    members = members_of(folder, "Go")
    modules = "\n".join(folder.read(f"{place}/go.mod") for place in (".", *members))
    # `./...` stops at the edge of a module, so each one is named.
    places = [f"./{member}" for member in members]
    if folder.has("go.mod") or not members:
        places.insert(0, ".")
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
    members = members_of(folder, "Rust")
    crates = [manifest, *(parsed(folder, f"{member}/Cargo.toml") for member in members)]
    scope = " --workspace" if members else ""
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


def read_java(folder: Folder) -> Stack:
    """A wrapper would download its tool into every fresh home, so the installed one goes first."""
    tool = "mvn" if folder.has("pom.xml") else "gradle"
    program = f"./{tool}w" if folder.has(f"{tool}w") and not shutil.which(tool) else tool
    # By default, the first module that fails hides the tests of the rest.
    options = "-B --fail-at-end" if tool == "mvn" else "--continue"
    has_tests = any(re.search(r"(^|/)src/test/|^tests?/", path) for path in folder.files)
    return Stack(
        language="Java",
        members=members_of(folder, "Java"),
        package_manager=tool,
        test_command=f"{program} {options} test" if has_tests else None,
        test_files=["**/src/test/"],
    )

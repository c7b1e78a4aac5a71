"""Small projects for the upgrade and lint playbooks, and a way to call their scripts."""

import importlib
import sys
import zipfile
from contextlib import contextmanager

from tests.thinking.briefs import fill
from thinking.playbooks.library import BUILT_IN


@contextmanager
def script(playbook, name):
    """One of a playbook's modules, with its siblings importable as they are in a step."""
    folders = [str(BUILT_IN / folder) for folder in (playbook, "common", "tests_running")]
    known = set(sys.modules)
    sys.path[:0] = folders
    try:
        yield importlib.import_module(name)
    finally:
        del sys.path[: len(folders)]
        for loaded in set(sys.modules) - known:
            if str(getattr(sys.modules[loaded], "__file__", "")).startswith(str(BUILT_IN)):
                del sys.modules[loaded]


def wheel(folder, name, version, code="", needs=(), python=">=3"):
    folder.mkdir(parents=True, exist_ok=True)
    info = f"{name}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata.append(f"Requires-Python: {python}")
    metadata += [f"Requires-Dist: {need}" for need in needs]
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{name}.py", code)
        archive.writestr(f"{info}/METADATA", "\n".join(metadata) + "\n")
        archive.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr(f"{info}/RECORD", "")


async def changed_in(engine, result):
    lines = (await engine.diff(result)).decode().splitlines()
    return sorted(line.removeprefix("+++ b/") for line in lines if line.startswith("+++ "))


def crates(folder, *releases):
    """Stands in for the registry. A release is "name version needs...". Its `N` is its major."""
    settings = '[source.crates-io]\nreplace-with = "here"\n[source.here]\ndirectory = "vendor"\n'
    fill(folder, {".cargo/config.toml": settings})
    for name, version, *needs in map(str.split, releases):
        manifest = f'[package]\nname = "{name}"\nversion = "{version}"\n[dependencies]\n'
        files = {
            "Cargo.toml": manifest + "".join(f'{need} = "1"\n' for need in needs),
            "src/lib.rs": f"pub const N: u32 = {version[0]};\n",
            ".cargo-checksum.json": '{"files": {}}',
        }
        fill(folder / "vendor" / f"{name}-{version}", files)

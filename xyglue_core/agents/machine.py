"""What a model is told of the machine that commands run on. Nothing from the folder is executed."""

import json
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from xyglue_core.environment.environment import Environment
from xyglue_core.environment.levels import named_hosts
from xyglue_core.environment.toolchains import Toolchains, find_toolchains
from xyglue_core.project.folder import Folder
from xyglue_core.project.paths import VIRTUALENV_NAMES, seen_from
from xyglue_core.prompt_text import bullets
from xyglue_core.text import decode

_PROGRAMS = (
    *("python3", "python", "uv", "poetry", "node", "npm", "pnpm", "yarn", "go", "cargo", "java"),
    *("ruby", "php", "dotnet", "cc", "make", "git", "curl", "sqlite3", "psql"),
)
_MOST_PACKAGES = 120
_ASK_PYTHON = "import json, platform, sys; print(json.dumps([platform.python_version(), sys.path]))"
_TIMEOUT_SECONDS = 10

_IN_A_SANDBOX = (
    "Commands run in a sandbox, where only the project is writable, and only it, the system and "
    "the toolchains are readable. They have no network unless they ask for packages or for hosts, "
    "and the user may have to allow that."
)
_WITH_NO_SANDBOX = (
    "There is no sandbox. Commands have the user's rights, so keep them inside the project. The "
    "user may have to allow each one, so prefer the file tools, and few commands."
)


def describe_machine(environment: Environment) -> str:
    folder, toolchains = environment.folder, find_toolchains()
    root = environment.root
    own = [place / name / "bin" for place in (folder, root) for name in VIRTUALENV_NAMES]
    own += filter(None, map(environment.below, list(own)))
    path = os.pathsep.join(map(str, [*own, *toolchains.search_path]))
    found = [name for name in _PROGRAMS if shutil.which(name, path=path)]
    missing = [name for name in _PROGRAMS if name not in found]
    facts = [
        f"{platform.system().replace('Darwin', 'macOS')}. On PATH: {', '.join(found) or 'none'}. "
        f"Not on it: {', '.join(missing) or 'none'}. No other program was looked for.",
        _monorepo(environment.package),
        _own_python(environment, folder)
        or _own_python(environment, root)
        or _shared_python(toolchains, _may_be_python(folder)),
        _node_modules(root),
        _services(environment),
        _IN_A_SANDBOX if environment.sandbox else _WITH_NO_SANDBOX,
    ]
    return bullets(filter(None, facts))


def _monorepo(package: str) -> str:
    root = seen_from(package, "")
    return package and (
        f"The project is {package} in a monorepo, whose root is {root}/ from here. Commands and "
        "file tools start in the package and can reach the rest. Change nothing outside the "
        "package unless the goal needs it. Tests and diffs name files from the root."
    )


def _services(environment: Environment) -> str:
    if not (hosts := named_hosts(environment.passthrough.network)):
        return ""
    return (
        f"The project's tests are given {', '.join(map(str, hosts))}, also by run_checks. A check "
        "or command of your own that needs one of these must name it as its network."
    )


def _own_python(environment: Environment, folder: Path) -> str:
    for name in VIRTUALENV_NAMES:
        if (settings := folder / name / "pyvenv.cfg").is_file():
            text = decode(settings.read_bytes())
            version = re.search(r"(?m)^version(?:_info)? *= *(\d+\.\d+)", text)
            layers = filter(None, (folder / name, environment.below(folder / name)))
            packages = _packages(p for layer in layers for p in layer.glob("lib/*/site-packages"))
            shares = re.search(r"(?im)^include-system-site-packages *= *true", text)
            return (
                f"`python` is the project's own {name} (Python {version[1] if version else 3}), "
                f"with {packages}{', and the system packages' if shares else ''}."
            )
    return ""


def _may_be_python(folder: Path) -> bool:
    project = Folder(folder)
    return bool(project.find("*.py")) or not project.has("package.json", "go.mod", "Cargo.toml")


def _shared_python(toolchains: Toolchains, with_packages: bool) -> str:
    path = os.pathsep.join(map(str, toolchains.search_path))
    answer = _ask_python(path, tuple(toolchains.variables.items()))
    if answer is None:
        return ""
    version, places = answer
    if not with_packages:
        return f"`python3` is {version}."
    return (
        f"The project has no virtualenv. `python3` is {version}, with "
        f"{_packages(map(Path, places))}. pip installs only into a virtualenv: after "
        "`python3 -m venv .venv`, that one is first on PATH, and starts empty."
    )


@cache
def _ask_python(path: str, variables: tuple[tuple[str, str], ...]) -> tuple[str, list[str]] | None:
    try:
        done = subprocess.run(
            ["python3", "-c", _ASK_PYTHON],
            cwd="/",
            env={**dict(variables), "PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
        version, places = json.loads(done.stdout)
    except (OSError, subprocess.TimeoutExpired, ValueError):
        return None
    return version, [place for place in places if place]


def _packages(places: Iterable[Path]) -> str:
    names = {
        record.stem.partition("-")[0].lower()
        for place in places
        for record in (*place.glob("*.dist-info"), *place.glob("*.egg-info"))
    }
    # A check that lacks its runner proves nothing, so this one is never lost in a long list.
    runner = "pytest" if "pytest" in names else "no pytest"
    others = sorted(names - {"pytest", "pip"})
    unlisted = len(others) - _MOST_PACKAGES
    listed = ", ".join(others[:_MOST_PACKAGES]) + (f" and {unlisted} more" if unlisted > 0 else "")
    return f"{runner}, and {f'these other packages: {listed}' if others else 'no other package'}"


def _node_modules(folder: Path) -> str:
    if not (folder / "package.json").is_file():
        return ""
    installed = (folder / "node_modules").is_dir()
    return "node_modules is there." if installed else "There is no node_modules yet."

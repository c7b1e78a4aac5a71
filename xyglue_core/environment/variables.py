"""A command's variables, built from nothing so that no key or virtualenv can leak into it."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from xyglue_core.environment.toolchains import Toolchains
from xyglue_core.project.paths import VIRTUALENV_NAMES

_INHERITED = ("USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ")

_ALWAYS = {
    "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    "TERM": "dumb",
    "NO_COLOR": "1",
    # Nobody is there to answer.
    "EDITOR": "false",
    "VISUAL": "false",
    "PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "PIP_NO_INPUT": "1",
    "DEBIAN_FRONTEND": "noninteractive",
    "PYTHONUNBUFFERED": "1",
    # Cached bytecode would hide an edit that keeps a file's size and second.
    "PYTHONDONTWRITEBYTECODE": "1",
    # A bare pip outside a virtualenv would install into the user's own Python.
    "PIP_REQUIRE_VIRTUALENV": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    # With hard links, editing an installed file would change uv's cache.
    "UV_LINK_MODE": "copy",
    # An environment in the private home would be missing from the next copy.
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "PIPENV_VENV_IN_PROJECT": "1",
    "YARN_ENABLE_GLOBAL_CACHE": "false",
    # PDM's note names the user's own environment, which a copy cannot reach.
    "PDM_IGNORE_SAVED_PYTHON": "1",
}

OFFLINE = {
    "UV_NO_SYNC": "1",
    "PIP_RETRIES": "0",
    "NPM_CONFIG_FETCH_RETRIES": "0",
    "CARGO_NET_RETRY": "0",
}

_GIT_CONFIG = """\
[user]
name = XYGLUE
email = xyglue@localhost
[credential]
helper =
"""


def prepare_home(home: Path) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError), (home / ".gitconfig").open("x") as config:
        config.write(_GIT_CONFIG)


def _python_libraries() -> dict[str, str]:
    """A Python that was moved, as in GitHub's container jobs, starts only with these."""
    listed = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    kept = [f for f in listed if f.startswith("/") and any(Path(f).glob("libpython3*.so*"))]
    return {"LD_LIBRARY_PATH": os.pathsep.join(kept)} if kept else {}


def base_variables(folder: Path, root: Path, home: Path, toolchains: Toolchains) -> dict[str, str]:
    places = dict.fromkeys([folder, root])
    virtualenvs = [place / name for place in places for name in VIRTUALENV_NAMES]
    # Listed even before they exist, so that one command can create a virtualenv and use it.
    own = [*(env / "bin" for env in virtualenvs), *(p / "node_modules/.bin" for p in places)]
    variables = {
        **_ALWAYS,
        **{name: os.environ[name] for name in _INHERITED if os.environ.get(name)},
        **toolchains.variables,
        **_python_libraries(),
        "HOME": str(home),
        "PATH": os.pathsep.join(map(str, [*own, *toolchains.search_path])),
        "GIT_CEILING_DIRECTORIES": str(root.parent),
    }
    for virtualenv in virtualenvs:
        if (virtualenv / "pyvenv.cfg").is_file():
            variables.setdefault("VIRTUAL_ENV", str(virtualenv))
    return variables


def download_caches(downloads: Path) -> dict[str, str]:
    return {
        "PIP_CACHE_DIR": str(downloads / "pip"),
        "UV_CACHE_DIR": str(downloads / "uv"),
        "NPM_CONFIG_CACHE": str(downloads / "npm"),
    }

"""What a project's manifests say that it depends on. A broken manifest declares nothing."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from xyglue_core.project.manifests import table, texts

NODE_LOCKS = {
    **{"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"},
    **{"package-lock.json": "npm", "npm-shrinkwrap.json": "npm", "pnpm-workspace.yaml": "pnpm"},
}
PYTHON_LOCKS = {"uv.lock": "uv", "poetry.lock": "Poetry", "pdm.lock": "PDM", "Pipfile": "Pipenv"}
REQUIREMENTS_FILE = re.compile(r"(.*/)?(requirements/[^/]*|[^/]*requirements[^/]*)\.(txt|in)")
# Imports whose package has another name.
PACKAGE_OF_MODULE = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "Crypto": "pycryptodome",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "git": "GitPython",
    "jwt": "PyJWT",
    "MySQLdb": "mysqlclient",
    "OpenSSL": "pyOpenSSL",
    "PIL": "Pillow",
    "psycopg2": "psycopg2-binary",
    "rest_framework": "djangorestframework",
    "serial": "pyserial",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "PyYAML",
}
_ECOSYSTEMS = {
    **dict.fromkeys(["pyproject.toml", "setup.py", "setup.cfg", "Pipfile.lock"], "Python"),
    **dict.fromkeys(PYTHON_LOCKS, "Python"),
    **dict.fromkeys(["package.json", *NODE_LOCKS], "Node"),
    **dict.fromkeys(["Cargo.toml", "Cargo.lock"], "Rust"),
    **dict.fromkeys(["go.mod", "go.sum"], "Go"),
}
_NODE_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_INSTALL_REQUIRES = re.compile(
    r"""install_requires["']?\s*[=:]\s*[\[(]((?:"[^"]*"|'[^']*'|#.*|[\s,])*)""", re.IGNORECASE
)


def ecosystem_of(path: str) -> str | None:
    """For a manifest or a lock file."""
    if REQUIREMENTS_FILE.fullmatch(path):
        return "Python"
    return _ECOSYSTEMS.get(posixpath.basename(path))


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def name_in(requirement: str) -> str | None:
    named = re.match(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@#\\])", requirement)
    return named and canonical(named[1])


def python_lists(path: str, text: str) -> list[list[str]]:
    """Each list of requirements in a manifest, those for running the project first."""
    name = posixpath.basename(path)
    if name == "pyproject.toml":
        lists = list(_lists_in_pyproject(toml_in(text)))
    elif name == "Pipfile":
        lists = [list(table(toml_in(text), section)) for section in ("packages", "dev-packages")]
    elif name == "setup.py":
        listed = _INSTALL_REQUIRES.search(text)
        lists = [re.findall(r"""["']([^"'\n]+)["']""", listed[1] if listed else "")]
    elif name == "setup.cfg":
        listed = re.search(r"(?m)^install_requires\s*=(.*(?:\n[ \t].*)*)", text)
        lists = [listed[1].splitlines() if listed else []]
    else:
        lists = [text.splitlines() if REQUIREMENTS_FILE.fullmatch(path) else []]
    return [[line.strip() for line in lines if name_in(line)] for lines in lists]


def node_dependencies(text: str) -> dict[str, str]:
    package = json_in(text)
    return {
        n: str(spec) for section in _NODE_SECTIONS for n, spec in table(package, section).items()
    }


def toml_in(text: str | None) -> dict[str, Any]:
    try:
        return tomllib.loads((text or "").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}


def json_in(text: str | None) -> dict[str, Any]:
    try:
        return table(json.loads((text or "").removeprefix("\ufeff")))
    except (ValueError, RecursionError):
        return {}


def _lists_in_pyproject(pyproject: dict[str, Any]) -> Iterator[list[str]]:
    project, poetry = table(pyproject, "project"), table(pyproject, "tool", "poetry")
    # An extra may name the project itself, and an index may have a stranger's of that name.
    own = canonical(str(project.get("name", "")))
    # Poetry's version syntax is not pip's, so only the names carry over.
    yield texts(project.get("dependencies")) or [
        name for name in table(poetry, "dependencies") if name != "python"
    ]
    for groups in (table(project, "optional-dependencies"), table(pyproject, "dependency-groups")):
        for group in groups.values():
            yield [line for line in texts(group) if name_in(line) != own]
    yield texts(table(pyproject, "tool", "uv").get("dev-dependencies"))
    yield list(table(poetry, "dev-dependencies"))
    yield from (list(table(group, "dependencies")) for group in table(poetry, "group").values())

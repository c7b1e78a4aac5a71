"""Makes a cloned virtual environment belong to its copy. Nothing in it is executed."""

import json
import os
import re
import shlex
import shutil
import zipfile
from pathlib import Path
from urllib.parse import quote

from xyglue_core.environment.stores import PNPM_STORE
from xyglue_core.workspace.origin import DependencyFolder, Origin

_PNPM_RECORD = ".modules.yaml"
_NAMING_THE_PROJECT = (
    "pyvenv.cfg",
    "bin/*",
    "lib/*/site-packages/*.pth",
    "lib/*/site-packages/*.egg-link",
    "lib/*/site-packages/*editable*.py",
    "lib/*/site-packages/*.dist-info/direct_url.json",
    ".bin/*",  # pnpm writes scripts where npm makes links.
    _PNPM_RECORD,
)
_BYTECODE = "__pycache__/*editable*.pyc"
_LARGEST_SCRIPT = 1024 * 1024
_LONGEST_SHEBANG = 127
_PIP_SCRIPT = b"import sys\nfrom pip._internal.cli.main import main\nsys.exit(main())\n"


def relocate(
    dependencies: DependencyFolder, origin: Origin, project: Path, home: Path
) -> list[str]:
    """Replaces the user's folder with `project` wherever the environment names it; those files."""
    changed = []
    environment = project / dependencies.path
    olds = (origin.folder, origin.given_as, dependencies.made_in)
    moves = {old: str(project) for old in olds if old}
    moves[dependencies.source] = str(environment)
    as_paths = {os.fsencode(old): os.fsencode(new) for old, new in moves.items()}
    as_urls = {quote(old).encode(): quote(new).encode() for old, new in as_paths.items()}
    inside = environment.resolve()
    for pattern in _NAMING_THE_PROJECT:
        for file in environment.glob(pattern):
            if file.is_symlink() or not file.is_file() or file.stat().st_size > _LARGEST_SCRIPT:
                continue
            if not file.resolve().is_relative_to(inside) or b"\0" in (text := file.read_bytes()):
                continue
            moved = _replace_paths(text, as_urls if file.suffix == ".json" else as_paths)
            if file.name == _PNPM_RECORD:
                moved = _with_the_store(text, home.resolve() / PNPM_STORE)
            if moved != text:
                _rewrite(file, _quote_in_script(moved, os.fsencode(environment)))
                for bytecode in file.parent.glob(_BYTECODE):
                    _rewrite(bytecode, b"")  # Deleted, it would show again through an overlay.
                    changed.append(bytecode.relative_to(project).as_posix())
                changed.append(file.relative_to(project).as_posix())
    return changed


def parts_to_relocate(dependencies: DependencyFolder, project: Path) -> list[str]:
    """All that `relocate` may change, and that XYGLUE reads in an environment to run commands."""
    environment = project / dependencies.path
    patterns = (*_NAMING_THE_PROJECT, "lib/*/site-packages", f"lib/*/site-packages/{_BYTECODE}")
    found = (file for pattern in patterns for file in environment.glob(pattern))
    small = [file for file in found if file.lstat().st_size <= _LARGEST_SCRIPT]
    return [file.relative_to(project).as_posix() for file in (environment, *small)]


def _with_the_store(record: bytes, store: Path) -> bytes:
    """pnpm adds nothing to a node_modules that names another store. It is YAML, or JSON."""

    def replaced(line: re.Match[bytes]) -> bytes:
        return line[1] + json.dumps(f"{store}/{line[2].decode()}").encode()

    return re.sub(rb"""(?m)^( *"?storeDir"?: ).*/(v\d+)["']?""", replaced, record)


def _replace_paths(text: bytes, moves: dict[bytes, bytes]) -> bytes:
    olds = b"|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
    # Whole paths only: `/code/shop` is not in `/code/shop-tools` or `/old/code/shop`.
    whole = rb"(?<![\w.-])(?:%b)(?![^/\s'\":;)\]])" % olds
    return re.sub(whole, lambda match: moves[match[0]], text)


def _quote_in_script(text: bytes, environment: bytes) -> bytes:
    """Quotes the new path where the old one needed no quotes, as under `Application Support`."""
    quoted = os.fsencode(shlex.quote(os.fsdecode(environment)))
    for before in (b"VIRTUAL_ENV=", b"cygpath ", b"'''exec' "):
        text = text.replace(before + environment, before + quoted)
    first_line, _, rest = text.partition(b"\n")
    program = first_line.removeprefix(b"#!" + environment)
    awkward = quoted != environment or len(first_line) > _LONGEST_SHEBANG
    if awkward and program.startswith((b"/bin/python", b"/bin/pypy")):
        # To sh this is a command, and to Python a string.
        return b"#!/bin/sh\n'''exec' %b%b \"$0\" \"$@\"\n' '''\n%b" % (quoted, program, rest)
    return text


def _rewrite(file: Path, content: bytes) -> None:
    mode = file.stat().st_mode
    file.chmod(mode | 0o200)
    file.write_bytes(content)
    file.chmod(mode)


def layer_on(base: Path, environment: Path, source: str) -> None:
    """Makes a virtualenv over a conda environment, which is too large and too fixed to clone.

    It has its own scripts and editable installs, so that `relocate` can point them at a copy.
    """
    site = next(base.glob("lib/python3.*/site-packages")).resolve()
    own_site = environment / "lib" / site.parent.name / site.name
    own_site.mkdir(parents=True)
    (environment / "bin").mkdir()
    settings = f"home = {base / 'bin'}\ninclude-system-site-packages = true\n"
    (environment / "pyvenv.cfg").write_text(settings)
    for pattern in ("*.pth", "*editable*.py"):
        for file in site.glob(pattern):
            if "editable" in file.name or file.read_bytes().startswith(b"/"):
                shutil.copyfile(file, own_site / file.name)
    python, own = os.fsencode(base / "bin/python"), os.fsencode(f"{source}/bin/python")
    for program in (base / "bin").iterdir():
        is_small = program.is_file() and program.stat().st_size <= _LARGEST_SCRIPT
        text = program.read_bytes() if is_small else b""
        if text.startswith(b"#!") and python in text[:1024]:
            script = re.sub(rb"%b[\d.]*" % re.escape(python), lambda _: own, text, count=1)
            (environment / "bin" / program.name).write_bytes(script)
            (environment / "bin" / program.name).chmod(0o755)
        else:
            (environment / "bin" / program.name).symlink_to(program)


def ensure_pip(environment: Path, source: str) -> None:
    """uv's environments have no pip, so a bare `pip` would be the user's global one.

    This unpacks the wheel that `ensurepip` would install. Running `ensurepip` takes seconds, and
    would execute the environment's `.pth` files outside the sandbox.
    """
    packages = next(environment.glob("lib/*/site-packages"), None)
    scripts = environment / "bin"
    if packages is None or (packages / "pip").exists() or not scripts.is_dir():
        return
    if not all(p.resolve().is_relative_to(environment.resolve()) for p in (packages, scripts)):
        return
    installation = Path(os.path.realpath(Path(source, "bin/python"))).parent.parent
    bundled = f"lib*/{packages.parent.name}/ensurepip/_bundled/pip-*.whl"
    wheels = [*installation.glob(bundled), *installation.glob("share/python-wheels/pip-*.whl")]
    if not wheels:
        return
    with zipfile.ZipFile(wheels[0]) as wheel:
        wheel.extractall(packages)
    for script in (scripts / "pip", scripts / "pip3"):
        script.unlink(missing_ok=True)
        script.write_bytes(b"#!%b/bin/python\n%b" % (os.fsencode(source), _PIP_SCRIPT))
        script.chmod(0o755)

"""The checks. `install` puts the folder into a clean environment; `run`, which has no network,
compares the command there with the script.

Usage: prove_command.py install|run SCRIPT COMMAND
"""

import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from needs import ScriptNeeds, ScriptUse, read_needs
from scratch import scratch_copy
from shell import FinishedCommand, run

ENVIRONMENT = Path.home() / "clean-environment"
PYTHON = shlex.quote(str(ENVIRONMENT / "bin/python"))
_TIMEOUT_SECONDS = 15
_CANNOT_START = re.compile(r"(?m)^(ModuleNotFound|Import|Syntax)Error\b.*")
# No missing input or service explains these. Python 2 scripts often end so.
_BROKEN = re.compile(r"(?m)^(NameError|UnboundLocalError|AttributeError: module)\b.*")


def install(needs: ScriptNeeds, command: str) -> None:
    if not any(Path(name).is_file() for name in ("pyproject.toml", "setup.py")):
        sys.exit("There is nothing to install: the folder has no pyproject.toml.")
    shutil.rmtree(ENVIRONMENT, ignore_errors=True)
    create = shlex.join([sys.executable, "-m", "venv", str(ENVIRONMENT)])
    # The copy is then deleted, so the command cannot lean on the files that it was built from.
    with scratch_copy(Path.cwd(), environments=False) as copy:
        done = run(f"{create} && {PYTHON} -m pip install -q .", copy)
    if not done.ok:
        sys.exit(f"{done.tail()}\nIt does not install: {done.reason()}")
    if not (ENVIRONMENT / "bin" / command).is_file():
        sys.exit(f"It installs, but gives no command `{command}`.")
    # A run may end before it reaches a helper, a data file or a late import.
    for file in (*needs.modules, *needs.data):
        installed = ENVIRONMENT.glob(f"lib/**/{file.name}")
        if not any(
            found.is_file() and found.read_bytes() == file.read_bytes() for found in installed
        ):
            sys.exit(f"{file}, which the script uses, is not installed with it.")
    for module in (name for name, use in needs.imports.items() if use == ScriptUse.ESSENTIAL):
        finds = f"import importlib.util as u; assert u.find_spec({module!r})"
        if not run(f"{PYTHON} -c {shlex.quote(finds)}", ENVIRONMENT).ok:
            sys.exit(f"The script imports {module}, which is not installed with it.")
    print(f"It installs into a clean environment, and gives the command `{command}`.")


def compare(needs: ScriptNeeds, command: str) -> None:
    program = ENVIRONMENT / "bin" / command
    if not program.is_file():
        sys.exit(f"The command `{command}` is not installed.")
    original = f"{PYTHON} {shlex.quote(str(needs.script.resolve()))}"
    names = sorted({needs.script.name, needs.script.stem, command}, key=len, reverse=True)
    tries = []
    for argument in ("--help", "", "sample.txt"):
        # The script runs before and after, to learn whether it always says the same.
        first, installed, second = (
            _try(f"{start} {argument}") for start in (original, shlex.quote(str(program)), original)
        )
        said = [_gist(done, names) for done in (first, installed, second)]
        called = f"`{command} {argument}".strip() + "`"
        if failure := _CANNOT_START.search(installed.output):
            sys.exit(f"{called} cannot start: {failure[0].replace('No module named', 'it lacks')}")
        if first.status == second.status != installed.status or said[0] == said[2] != said[1]:
            sys.exit(
                f"The script (exit status {first.status}):\n{first.tail(10)}\n"
                f"The command (exit status {installed.status}):\n{installed.tail(10)}\n"
                f"{called} does not behave as the script does."
            )
        print(f"{called} behaves as the script does (exit status {installed.status}).")
        tries.append(_BROKEN.search(installed.output) if installed.status else None)
        # Once it has shown its usage, there is no need to set it to work.
        if installed.status is None or (installed.ok and "usage" in installed.output.lower()):
            break
    if all(tries) and tries[0]:
        sys.exit(f"However it is called, `{command}` crashes as the script does: {tries[0][0]}")


def _try(command: str) -> FinishedCommand:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sample.txt").write_text("one 1\ntwo 2\nthree 3\n")
        done = run(f"{command} < sample.txt", Path(folder), _TIMEOUT_SECONDS, {"HOME": folder})
        return FinishedCommand(done.status, done.output.replace(folder, ""))


def _gist(done: FinishedCommand, names: list[str]) -> str:
    """The output, less what has to differ: the program's name and place, and so its line breaks."""
    text = re.sub(r"(?m)^Traceback .*\n( .*\n)+", "", done.output)
    text = re.sub(rf"(/\S*/)?({'|'.join(map(re.escape, names))})", "PROGRAM", text)
    return "".join(text.split())


if __name__ == "__main__":
    stage, script, command = sys.argv[1:]
    {"install": install, "run": compare}[stage](read_needs(Path(script)), command)

"""Runs the named benchmarks, or all that need nothing more, each in a process of its own."""

import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

NEED_MORE = {"playbooks", "real_commits"}  # An index, or repositories.


def main() -> None:
    folder = Path(__file__).parent
    known = [m.name for m in pkgutil.iter_modules([str(folder)]) if not m.name.startswith("_")]
    names = sys.argv[1:] or [name for name in known if name not in NEED_MORE]
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark named {', '.join(unknown)}. There are: {', '.join(known)}.")
    failed = False
    for name in names:
        print(f"\n== {name}", flush=True)
        with tempfile.TemporaryDirectory(prefix="xyglue-bench-") as home:
            env = os.environ | {"XYGLUE_HOME": home, "XYGLUE_MODEL": "", "ANTHROPIC_API_KEY": ""}
            code = f"from benchmarks.{name} import main; main()"
            done = subprocess.run([sys.executable, "-c", code], env=env, cwd=folder.parent)
            failed |= done.returncode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()

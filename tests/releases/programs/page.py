"""`page.py FILE...` runs a page's Python examples in order, as `python -m asyncio` would."""

import ast
import asyncio
import runpy
import sys
from pathlib import Path

sys.path.insert(0, "")
names = {"__name__": "example"}
with asyncio.Runner() as runner:
    for file in sys.argv[1:]:
        text = Path(file).read_text()
        if "asyncio.run(" in text:
            names |= runpy.run_path(file, run_name="__main__")
        elif running := eval(compile(text, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
            runner.run(running)

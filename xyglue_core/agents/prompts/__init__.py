"""The loop's prompts, which are the Markdown files beside this one."""

from functools import cache
from importlib.resources import files


@cache
def prompt(name: str, package: str = __name__) -> str:
    return files(package).joinpath(f"{name}.md").read_text(encoding="utf-8").strip()

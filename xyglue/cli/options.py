"""The options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")


def path_option(help: str) -> Callable[[F], F]:
    return click.option("--path", metavar="A|B|C", help=help)

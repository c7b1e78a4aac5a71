"""Every kind of fix, told apart by `kind`."""

from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from healing.fixes.calls import RecordedFix
from healing.fixes.commands import FreePort, ReplaceProgram, SetEnvironment, UsePython3, UseUtf8
from healing.fixes.files import MakeExecutable, MakeFolder, UnixLineEnds
from healing.fixes.packages import FindOwnModule, InstallNode, InstallPython, MakeVirtualenv
from healing.fixes.steps import Backoff, LongerTimeout, NewConversation, UseFallback
from xyglue_core.errors import did_you_mean

AnyFix = (
    Backoff
    | LongerTimeout
    | NewConversation
    | UseFallback
    | MakeFolder
    | MakeExecutable
    | UnixLineEnds
    | ReplaceProgram
    | UsePython3
    | SetEnvironment
    | UseUtf8
    | FreePort
    | MakeVirtualenv
    | FindOwnModule
    | InstallPython
    | InstallNode
    | RecordedFix
)
KINDS: list[str] = [fix.model_fields["kind"].default for fix in get_args(AnyFix)]


def as_word(value: Any) -> Any:
    """`Rate limit` and `rate-limit` are `rate_limit`."""
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


def _with_known_kind(fix: Any) -> Any:
    fix = {"kind": fix} if isinstance(fix, str) else fix
    if not isinstance(fix, dict):
        return fix
    fix = {as_word(name): value for name, value in fix.items()}
    kind = as_word(str(fix.get("kind", "")))
    if kind not in KINDS:
        hint = did_you_mean(kind, KINDS) or f" The kinds are: {', '.join(KINDS)}."
        raise ValueError(f"'{kind:.60}' is not a kind of fix.{hint}")
    return fix | {"kind": kind}


Fix = Annotated[AnyFix, Field(discriminator="kind"), BeforeValidator(_with_known_kind)]

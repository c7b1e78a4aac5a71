"""What an installed agent is shown and may reach. Its sign-in is mounted, and never opened."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from xyglue_core.environment.access import Mount
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.hosts import Host
from xyglue_core.environment.installations import needed_by
from xyglue_core.environment.settings import Passthrough
from xyglue_core.errors import InputError
from xyglue_core.home import data_folder
from xyglue_core.models.installed_agents import InstalledAgent, variable_of
from xyglue_core.network_settings import network_settings
from xyglue_core.text import decode
from xyglue_core.workspace.files import remove

_LIKE_A_SIGN_IN = re.compile(r"(^|[\W_])(o?auth|cred(ential)?s?|tokens?|log-?in|sign-?in)($|[\W_])")
_LIKE_A_PROGRAM = (".sh", ".py", ".js", ".mjs", ".ts")
_THROUGH_ENV = re.compile(rb"#! ?/usr/bin/env +([\w.-]+)[ \t]*\n")


def command_of(agent: InstalledAgent, program: Path) -> list[str]:
    """The project's own `node` or `python3` comes first on PATH, and must not run the agent."""
    command = [str(program), *map(os.path.expanduser, agent.command[1:])]
    with suppress(OSError), program.open("rb") as script:
        named = _THROUGH_ENV.match(script.read(200))
        if named and (interpreter := shutil.which(decode(named[1]))):
            return [interpreter, *command]
    return command


def variables_of(agent: InstalledAgent, *, sandboxed: bool) -> dict[str, str]:
    names = [*agent.env, *agent.keys, *agent.addresses]
    variables = {"SHELL": shutil.which("bash") or "/bin/sh"}
    if not sandboxed:
        # With nothing to mount its sign-in by, it has the user's own home.
        names += agent.moved_by.values()
        variables |= network_settings().variables | {"HOME": str(Path.home())}
    return variables | {name: os.environ[name] for name in names if variable_of(name)}


def environment_for(agent: InstalledAgent, command: list[str], base: Environment) -> Environment:
    """`base`, with a home of the agent's own, in which its conversations outlast a pause."""
    home = base.home.with_name(f"{base.home.name}-of-{agent.name}")
    # What it reads goes to its provider, with no redaction on the way.
    base = replace(base, passthrough=Passthrough())
    if base.sandbox is None:
        return replace(base, home=home, network=False)
    return replace(
        base,
        home=home,
        network=hosts_of(agent) or False,
        reaches_indexes=False,
        downloads=None,
        mounts=list(_mounts(agent, home)),
        toolchains=[*base.toolchains, *_needs(command)],
    )


def clear_home(agent: InstalledAgent, environment: Environment) -> None:
    """Of anything that stands where the user's files belong, and of links on the way there.

    The agent can write its home, and the sandbox would follow such a link from outside.
    """
    home = environment.home
    places = [mount.place for mount in environment.mounts]
    blocked = [_place_in(home, written) for written in agent.never_kept]
    places += [*blocked, *(_place_in(home, written) for written in agent.sign_in)]
    for place in (place for place in places if place.is_relative_to(home)):
        for above in reversed(place.relative_to(home).parents):
            if (home / above).is_symlink() or not (home / above).is_dir():
                remove(home / above)
            (home / above).mkdir(mode=0o700, parents=True, exist_ok=True)
        remove(place)
    for place in blocked:
        place.touch()


def hosts_of(agent: InstalledAgent) -> list[str]:
    """An address of the user's own, such as a gateway's, stands in for the provider's hosts."""
    moved = []
    for name in filter(variable_of, agent.addresses):
        if not (host := Host.of_url(variable_of(name))):
            raise InputError(f"{agent.spec} has a bad address. Set {name} to an http(s):// URL.")
        moved.append(str(host))
    return [*(moved or agent.hosts), *agent.more_hosts]


def _mounts(agent: InstalledAgent, home: Path) -> Iterator[Mount]:
    """Not links: saving by renaming would replace one, and leave the user with a spent token.

    Where a mount refuses the rename, Claude Code and Gemini CLI write in place, as OpenCode always
    does. Codex only renames, which `renewal.py` is for.
    """
    shown: dict[Path, Mount] = {}
    for written in (*agent.settings, *agent.files, *agent.sign_in):
        source, place = agent.place_of(written), _place_in(home, written)
        _refuse_too_much(agent, written, source)
        if written in agent.sign_in:
            is_renewed_apart = agent.renewal and written == agent.sign_in[0]
            parts = [Mount(source, place, writable=not is_renewed_apart)]
        elif written in agent.settings:
            parts = [Mount(source, place, writable=False)]
        elif source.is_dir():
            # The folder itself is made anew, so that the agent can keep its state beside these.
            parts = [_by_its_name(entry, place / entry.name) for entry in source.iterdir()]
        else:
            parts = [_by_its_name(source, place)]
        shown |= {part.place: part for part in parts if part.source.exists()}
    for _, mount in sorted(shown.items()):
        yield mount._replace(source=mount.source.resolve())


def _by_its_name(source: Path, place: Path) -> Mount:
    name = source.name.lower()
    is_sign_in = bool(_LIKE_A_SIGN_IN.search(name)) and not name.endswith(_LIKE_A_PROGRAM)
    return Mount(source, place, is_sign_in and source.is_file() and not os.access(source, os.X_OK))


def _place_in(home: Path, written: str) -> Path:
    place = Path(os.path.normpath(os.path.expanduser(written)))  # noqa: PTH111
    return home / place.relative_to(Path.home()) if place.is_relative_to(Path.home()) else place


def _refuse_too_much(agent: InstalledAgent, written: str, source: Path) -> None:
    real, data = source.resolve(), data_folder()
    if any(f.is_relative_to(real) for f in (data, Path.home().resolve())) or (
        real.is_relative_to(data)
    ):
        raise InputError(
            f"{agent.spec} cannot be shown {written}, since that would uncover your home folder "
            "or XYGLUE's data. Name only its own files in config.toml."
        )


def _needs(command: list[str]) -> Iterator[Path]:
    """Its programs and scripts, each with what it was installed with."""
    for word in command:
        if word.startswith("/") and os.path.isfile(word):  # noqa: PTH113 (Path's own can raise)
            yield from needed_by(Path(word))
            real = Path(word).resolve()
            packages = [above for above in real.parents if above.name == "node_modules"]
            yield packages[-1] if packages else real.parent

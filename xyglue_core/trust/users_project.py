"""What only the user's own folder can say of a project, since no copy holds it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from xyglue_core.environment.settings import Passthrough
from xyglue_core.errors import InputError
from xyglue_core.project.paths import root_above
from xyglue_core.trust.record import SETTINGS, contents_of, trust_of
from xyglue_core.trust.settings import FILE, FoundSettings, parse_settings
from xyglue_core.trust.variables import Withheld, read_passthrough, withheld_from
from xyglue_core.workspace.origin import Origin


@dataclass(frozen=True)
class UsersProject:
    root: Path = Path("/")
    found: FoundSettings = field(default_factory=FoundSettings)
    passthrough: Passthrough = field(default_factory=Passthrough)
    withheld: Withheld = field(default_factory=Withheld)
    notes: Sequence[str] = ()

    @classmethod
    def read(cls, folder: str, origin: Origin, data_folder: Path) -> Self:
        """`folder` is the run's own. A follow-up's capture is of another, but has its layout."""
        if not folder:
            return cls()
        package = origin.package
        root = root_above(Path(folder), package)
        found = find_settings(root, package, data_folder)
        passthrough, notes = read_passthrough(root, found)
        command = trust_of(data_folder, root / found.place).command
        withheld = withheld_from(root, package, origin.secrets, found, command)
        return cls(root, found, passthrough, withheld, [*filter(None, [found.note]), *notes])


def find_settings(root: Path, package: str, data_folder: Path) -> FoundSettings:
    """A package's own, or else its monorepo's. They are read from the user's folder."""
    place = next((p for p in (package, "") if (root / p / FILE).exists()), None)
    if place is None:
        return FoundSettings(place=package)
    trust = trust_of(data_folder, root / place)
    try:
        contents = contents_of(root / place, SETTINGS)
        content = (root / place / FILE).read_bytes()
    except (InputError, OSError) as error:
        return FoundSettings(place=place, note=f"{FILE} is not used: {error}")
    is_as_read = contents == {FILE: hashlib.sha256(content).hexdigest()}
    status = trust.status(SETTINGS, contents)
    if status == "trusted" and is_as_read:
        return FoundSettings(parse_settings(content), place)
    why = "you have not trusted it" if status == "unknown" else "it changed since you trusted it"
    return FoundSettings(
        place=place, note=f"{FILE} is not used, because {why}. Read it, then run `{trust.command}`."
    )

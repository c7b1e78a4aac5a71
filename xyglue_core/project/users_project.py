"""What only the user's own folder can say of a project, since no copy holds it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from xyglue_core.environment.settings import Handed
from xyglue_core.project.paths import root_above
from xyglue_core.project.settings import FoundSettings, find_settings
from xyglue_core.project.variables import Withheld, hand_over, withheld_from
from xyglue_core.trust import trust_of
from xyglue_core.workspace.origin import Origin


@dataclass(frozen=True)
class UsersProject:
    root: Path = Path("/")
    found: FoundSettings = field(default_factory=FoundSettings)
    handed: Handed = field(default_factory=Handed)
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
        handed, notes = hand_over(root, found)
        command = trust_of(data_folder, root / found.place).command
        withheld = withheld_from(root, package, origin.secrets, found, command)
        return cls(root, found, handed, withheld, [*filter(None, [found.note]), *notes])

"""Lists what a run on a folder would capture, and refuses a folder that is unfit for one."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from xyglue_core import limits
from xyglue_core.errors import InputError
from xyglue_core.home import data_folder
from xyglue_core.project.workspaces import workspace_root
from xyglue_core.workspace.files import printable
from xyglue_core.workspace.scan import Found, Listing, walk


def list_project(folder: Path, *own_data: Path) -> tuple[Listing, list[str]]:
    """What is in a folder, and where XYGLUE's data lies inside it. Refuses an unfit folder."""
    shown = printable(str(folder))
    listing: Listing = []
    try:
        real = folder.resolve(strict=True)
        places = [place.resolve() for place in (data_folder(), *own_data)]
        if real in places:
            raise InputError(f"{shown} holds XYGLUE's own data. Choose a project's folder.")
        skip = [str(place.relative_to(real)) for place in places if place.is_relative_to(real)]
        file_count = 0
        for item in walk(real, skip=skip):
            listing.append(item)
            if item[0] is Found.FILE:
                file_count += 1
            if file_count > limits.MAX_FOLDER_FILES:
                raise InputError(
                    f"{shown} has more than {limits.MAX_FOLDER_FILES:,} files, which is the "
                    "limit. Choose a smaller folder."
                )
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"The folder {shown} does not exist.") from None
    except NotADirectoryError:
        raise InputError(f"{shown} is a file, not a folder.") from None
    except (OSError, RuntimeError, ValueError) as error:  # pathlib's for a link loop and a NUL
        reason = getattr(error, "strerror", error)
        raise InputError(f"The folder {shown} cannot be read: {reason}.") from None
    return listing, skip


def with_its_monorepo(folder: Path, may_use: Callable[[Path], bool]) -> tuple[Path, str]:
    """What to capture for a run on `folder`, and where that folder lies in it."""
    real = folder.resolve()
    root = workspace_root(real) if real.is_dir() else None
    if root and may_use(root):
        with suppress(InputError):  # Too large to capture, where the package alone may not be.
            list_project(root)
            return root, real.relative_to(root).as_posix()
    return folder, ""

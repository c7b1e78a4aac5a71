"""Where XYGLUE keeps its data."""

import os
from pathlib import Path

from platformdirs import user_data_path

OWNERS_TOKEN_FILE = "api-token"


def data_folder() -> Path:
    """`XYGLUE_HOME`, or the user's data folder. It is not created here."""
    chosen = os.environ.get("XYGLUE_HOME", "").strip()
    return (Path(chosen).expanduser() if chosen else user_data_path("xyglue")).resolve()

"""Who acts, where nobody signs in: on the command line and in a program."""

import getpass
import os


def local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"

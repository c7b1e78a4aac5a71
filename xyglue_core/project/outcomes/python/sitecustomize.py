"""Python loads this when it starts, since its folder is on PYTHONPATH."""

import sys

if __name__ == "sitecustomize" and sys.hexversion >= 0x030700F0:
    __import__("xyglue_observer").install_as(__name__)

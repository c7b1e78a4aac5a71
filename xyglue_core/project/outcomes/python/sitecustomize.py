"""Python loads this when it starts, since its folder is on PYTHONPATH."""

if __name__ == "sitecustomize":
    __import__("xyglue_observer").install_as(__name__)

"""Run by the project's own Python, so these import nothing of XYGLUE's and keep to old syntax."""

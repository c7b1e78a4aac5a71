"""Hands a result over: as a commit on a branch, as a pull request, or back for amending."""

"""Plans, stores and carries on evaluations. Pages, CLI and SDK all call `actions`."""

"""Ground records, templates and their validation history."""

"""Tasks from the history of a repository, graded by their real tests, and the report on them."""

"""What people do to runs. Pages, the API, the CLI and the SDK reach these by `runs.service`."""

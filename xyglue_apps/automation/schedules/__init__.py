"""Goals and templates that run on a cron schedule."""

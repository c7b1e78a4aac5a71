"""The pages and routes of schedules and the assistant."""

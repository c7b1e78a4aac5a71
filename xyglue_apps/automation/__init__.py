"""What works while you are away: schedules, the reviewer and the assistant."""

"""The one reader of test outcomes. It needs only the standard library."""

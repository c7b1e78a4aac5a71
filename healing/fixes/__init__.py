"""The typed fixes. Each looks at a failure and its context, and plans a remedy or declines."""

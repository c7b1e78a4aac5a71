"""The reviewer: reads a branch or a run's result, and says what is wrong with it."""

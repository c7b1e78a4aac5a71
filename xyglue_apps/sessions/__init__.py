"""Sessions' transcripts in the database, where they can be searched."""

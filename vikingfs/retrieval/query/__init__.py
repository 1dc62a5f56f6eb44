"""What a query asks for, read against the words that the notes have."""

"""What was said, at every level of detail."""

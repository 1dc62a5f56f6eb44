"""What goes into the system prompt."""

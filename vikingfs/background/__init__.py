"""The work that follows a sync."""

"""Changes files so that nothing is lost."""

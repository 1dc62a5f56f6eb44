"""What editors and their plugins add to markdown."""

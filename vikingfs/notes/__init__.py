"""Parses and renders the text of notes, with no I/O."""

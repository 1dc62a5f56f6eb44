"""Stores what is derived from the files, for searching. backend.py is all that the rest may know of how."""

"""Keeps everything derived in step with the files."""

"""Flags text that should not reach a prompt unasked, with no I/O."""

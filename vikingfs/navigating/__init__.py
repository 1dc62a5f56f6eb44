"""Layers that are made for a question."""

"""Keeps the layers of directories level with their notes."""

"""Browsing and search."""

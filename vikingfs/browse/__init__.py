"""Exact lookups."""

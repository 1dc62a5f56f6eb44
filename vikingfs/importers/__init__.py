"""Brings in documents, and the memory of other agents. No source is ever changed."""

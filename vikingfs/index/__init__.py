"""The catalog, and the keyword and vector indexes that follow it."""

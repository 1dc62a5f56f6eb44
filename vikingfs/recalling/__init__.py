"""Turns a search into context for a prompt."""

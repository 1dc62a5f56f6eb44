"""Runs the chat model's jobs."""

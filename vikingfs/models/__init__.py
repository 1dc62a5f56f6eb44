"""Token counting and embedding models."""

"""A directory's layers, made from those of its children."""

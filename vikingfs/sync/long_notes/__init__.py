"""Notes so long that an append must not read them again."""

"""Bounds on input, set well above real use. docs/promises.md lists them."""

FILE_BYTES = 32 * 1024 * 1024
DEPTH = 64
FRONTMATTER_CHARS = 64 * 1024
FRONTMATTER_DEPTH = 32
QUERY_CHARS = 10_000
REGEX_SECONDS = 5.0
REGEX_REPEATS = 100_000
LOCK_SECONDS = 300.0

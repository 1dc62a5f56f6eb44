"""The hashes by which stored things are named and compared."""

import hashlib


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def text_hash(text: str) -> str:
    """Line ends and white space do not count."""
    return content_hash("".join(text.split()).encode(errors="replace"))[:16]

"""What each kind of evidence adds to a score, in every workspace. docs/benchmarks.md says how these were chosen."""

SCALE = 20.0
"""Scores are divided by this for display, which puts a good hit near 1."""

LABELS = {"name": 0.5, "folder": 1.0, "abstract": 0.15}
"""The fields that make up a node's "name" signal."""

NODE = {
    "text": 1.6,
    "name": 1.4,
    "meaning": 2.5,
    "date": 3.0,
    "recent": 2.5,
    "project": 2.5,
    "directory": 1.5,
    "link": 1.0,
}
DIRECTORY = {"name": 2.0, "meaning": 1.0}
PROBE = {"passage words": 4.0, "passage meaning": 6.0, "named": 10.0}
"""Stands in for the passages' scores until a file is opened."""

PASSAGE = {
    "words": 2.0,
    "keywords": 0.2,
    "pairs": 0.8,
    "phrase": 8.0,
    "meaning": 2.2,
    "headings": 1.2,
    "words nearby": 3.6,
    "keywords nearby": 1.0,
    "words around": 3.3,
    "meaning before": 2.8,
    "meaning after": 0.8,
    "answers": 1.9,
    "speaker": 2.5,
    "own account": 0.6,
    "tells when": 1.8,
    "length": -0.2,
}
SHORTLIST = {"words": 2.0, "keywords": 1.0, "phrase": 8.0, "words nearby": 6.0, "meaning": 5.0}
"""Chooses the passages whose text and vectors are read."""
FLAT = {"words": 6.0, "keywords": 1.5, "pairs": 0.5, "phrase": 8.0, "meaning": 4.3}
DEEP = {"verdict": 0.2, "reply": 0.12, "echo": 1.6, "names": 0.25, "length": -0.9}
"""In conversations. `reply` is the verdict on the next message, which often says what this one was about."""
DEEP_FOR_SEVERAL = {"verdict": 0.5, "reply": 0.2, "echo": 3.0, "names": 1.0, "length": -1.0}
"""The items of a list seldom have the words of the question, so our own score says less."""
DEEP_IN_NOTES = {"verdict": 0.8, "reply": 0.0, "echo": 1.2, "names": 0.0, "length": 0.0}
REPEATED_FILE = 0.4
"""Taken off, times the logarithm of a passage's rank in its file, so that other files get a turn."""

"""Runs the tests in tests/durability at full size. Further arguments go to pytest."""

import sys
from pathlib import Path

import pytest

if __name__ == "__main__":
    sys.exit(pytest.main([str(Path(__file__).parent.parent / "tests/durability"), "--full", "-s", "-v", *sys.argv[1:]]))

"""Installs and starts the real systems that Frazil works with or is measured against.

Every server listens on free ports of 127.0.0.1, keeps its files in a folder that the caller
gives, and lives for the length of a `with` block.
"""

from pathlib import Path

REPO = Path(__file__).resolve().parents[2]

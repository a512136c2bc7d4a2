"""Builds the program under test."""

import os
import subprocess
from pathlib import Path

from peers import REPO


def build(folder: Path) -> Path:
    """Returns the binary that FRAZIL_BIN names, or else builds this clone's in the folder."""
    if given := os.environ.get("FRAZIL_BIN"):
        return Path(given).resolve()
    return go_build("./cmd/frazil", folder)


def go_build(package: str, folder: Path) -> Path:
    """Builds one of the repository's commands in the folder."""
    binary = folder / Path(package).name
    subprocess.run(["go", "build", "-o", binary, package], cwd=REPO, check=True)
    return binary

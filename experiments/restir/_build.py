"""Which code is running."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import _restir


def file_digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(data: object) -> str:
    """Names anything that has a JSON form."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:32]


# Taken at import: a notebook keeps running this code after the file has been rebuilt.
BUILD = file_digest(Path(_restir.__file__))[:12]


def commit() -> str | None:
    """That of the sources, with "-dirty" after uncommitted edits. None if they are not from git."""
    package = Path(__file__).resolve().parent
    if (installed := package / "commit.txt").exists():
        return installed.read_text().strip() or None
    if not (shutil.which("git") and (package.parents[1] / ".git").exists()):
        return None
    command = ["git", "-C", str(package), "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() or None

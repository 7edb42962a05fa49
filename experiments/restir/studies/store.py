"""Finished runs on disk, so that a study renders only what it lacks."""

import io
import json
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import _restir
import numpy as np

from .._build import BUILD, digest
from .._jobs import Image

FORMAT = 1


def pack_run(facts: dict[str, Any], images: dict[str, Image]) -> bytes:
    contents = io.BytesIO()
    arrays: dict[str, Any] = images
    np.savez(contents, facts=json.dumps(facts | {"images": list(images)}), **arrays)
    return contents.getvalue()


@dataclass(frozen=True)
class StoredRun:
    """Its images stay on disk until they are asked for."""

    file: Path
    facts: dict[str, Any]
    reused: bool

    def image(self, name: str) -> Image:
        with np.load(self.file) as arrays:
            image: Image = arrays[name]
        return image


class RunStore:
    """Entries are named by the build and by a key, which must hold all else that a run depends on."""

    def __init__(self, folder: Path, fresh: bool) -> None:
        self._folder, self._fresh = folder, fresh

    def find(self, key: object) -> StoredRun | None:
        """None if it is absent or damaged."""
        file = self._file(key)
        if self._fresh or not file.exists():
            return None
        try:
            with zipfile.ZipFile(file) as archive:
                return None if archive.testzip() else self._open(file, reused=True)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None

    def keep(self, key: object, packed: bytes) -> StoredRun:
        self._folder.mkdir(parents=True, exist_ok=True)
        _restir.write_atomically(self._file(key), packed)
        return self._open(self._file(key), reused=False)

    def drop_other_builds(self) -> None:
        for file in self._folder.glob("*.npz"):
            if re.fullmatch(r"[0-9a-f]{12}-[0-9a-f]{32}", file.stem) and not file.stem.startswith(BUILD):
                file.unlink(missing_ok=True)

    def _file(self, key: object) -> Path:
        return self._folder / f"{BUILD}-{digest([FORMAT, key])}.npz"

    @staticmethod
    def _open(file: Path, reused: bool) -> StoredRun:
        with np.load(file) as arrays:
            return StoredRun(file, json.loads(str(arrays["facts"])), reused)

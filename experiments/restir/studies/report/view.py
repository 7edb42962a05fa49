"""One scene of a finished study, as the parts of the report look at it."""

import base64
from collections.abc import Mapping
from typing import Any

from ..._jobs import Image
from ...arrays import bin_width, shown, without_bins
from ..results import Results
from ..summary import Record

MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml", "webm": "video/webm", "gif": "image/gif"}


def data_url(extension: str, contents: bytes) -> str:
    return f"data:{MEDIA_TYPES[extension]};base64,{base64.b64encode(contents).decode()}"


class SceneView:
    def __init__(self, results: Results, index: int) -> None:
        self.data, self.images, self.index = results.data, results.images, index
        self.scene: Record = results.data["scenes"][index]
        self.rows = [row for row in results.rows if row["scene"] == self.scene["name"]]
        self.reference: Record | None = self.scene["reference"]
        self.settings: Record = next(row["settings"] for row in self.rows if not row["external"])
        self._shown: dict[str, Image] = {}

    @property
    def owners(self) -> list[tuple[str, Record]]:
        """The label and the record of each method, then of the reference."""
        labelled = [(row["method"] + (" (biased)" if row["biased"] else ""), row) for row in self.rows]
        return labelled + ([("Reference", self.reference)] if self.reference else [])

    def radiance(self, name: str) -> Image:
        """One of the images, with its bins summed."""
        return without_bins(self.images[name], bin_width(self.settings))

    def shown(self, owner: Record, overrides: Mapping[str, Any] | None = None) -> Image:
        """Its last scored frame, after the scene's display transform."""
        name = owner["image"]
        if overrides:
            return shown(self.radiance(name), self.scene["job"]["display"] | dict(overrides))
        if name not in self._shown:
            self._shown[name] = shown(self.radiance(name), self.scene["job"]["display"])
        return self._shown[name]

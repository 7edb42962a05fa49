"""The numbers and images of a finished study, in memory and on disk."""

import html
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import _restir
import numpy as np

from .._jobs import Image, PathLike
from ..arrays import Picture, picture
from . import tables
from .summary import Record

if TYPE_CHECKING:
    import pandas

FORMAT = 2


@dataclass
class Results:
    """What `restir.compare` and `restir.load_results` return. It displays in Jupyter as its table and its figures."""

    data: Record
    """The contents of results.json."""
    images: dict[str, Image]
    """The first seed's frames, the references and the maps, under the names that `data` gives them."""

    @property
    def rows(self) -> list[Record]:
        """One for each scene and method: means over seeds, intervals, ratios, and the same for each region."""
        rows: list[Record] = self.data["rows"]
        return rows

    @property
    def runs(self) -> list[Record]:
        """One for each scene, method, seed, scored frame and region."""
        runs: list[Record] = self.data["runs"]
        return runs

    def row(self, scene: str, method: str) -> Record:
        """The row of one method on one scene."""
        return {(row["scene"], row["method"]): row for row in self.rows}[scene, method]

    def image(self, scene: str, method: str | None = None) -> Picture:
        """A method's last scored frame with the first seed, or without a method the scene's reference."""
        owner, job = self._owner(scene, method)
        return picture(self.images[owner["image"]], job)

    def sequence(self, scene: str, method: str | None = None) -> Picture:
        """As `image`, but every scored frame."""
        owner, job = self._owner(scene, method)
        return picture([self.images[name] for name in owner["sequence"]], job, range(len(owner["sequence"])))

    def to_pandas(self, *, runs: bool = False) -> "pandas.DataFrame":
        """The table of results.csv, or that of the `runs`."""
        import pandas  # noqa: PLC0415 (nothing else needs it)

        return pandas.json_normalize(self.runs) if runs else pandas.DataFrame(tables.flat_rows(self.data))

    def csv(self) -> str:
        """One line for each scene, method and region."""
        return tables.to_csv(self.data)

    def latex(self) -> str:
        """A `tabular` of the main metrics and their ratios."""
        return tables.to_latex(self.data)

    def save(self, folder: PathLike) -> None:
        """Writes the images and results.json, which is all that `load_results` and `restir report` need."""
        text = json.dumps(self.data, indent=1, ensure_ascii=False, allow_nan=False)
        (Path(folder) / "images").mkdir(parents=True, exist_ok=True)
        # If this is interrupted, earlier numbers must not pass for those of the new images.
        (Path(folder) / "results.json").unlink(missing_ok=True)
        for name, image in self.images.items():
            if name.endswith(".npy"):
                np.save(contents := io.BytesIO(), image)
                _restir.write_atomically(Path(folder) / name, contents.getvalue())
            else:
                _restir.write_picture(Path(folder) / name, image, _restir.Job(), "")
        _restir.write_atomically(Path(folder) / "results.json", f"{text}\n".encode())

    def report(self, folder: PathLike, **style: Any) -> None:
        """Draws the report, its tables and its figures into a folder. Keywords are those of a study's `figure`."""
        from .report import write_report  # noqa: PLC0415 (it imports this module)

        write_report(self, folder, [style])

    def _owner(self, scene: str, method: str | None) -> tuple[Record, Mapping[str, Any]]:
        """The record that names the images, and the job that they show."""
        record = {one["name"]: one for one in self.data["scenes"]}[scene]
        owner = record["reference"] if method is None else self.row(scene, method)
        if owner is None:
            raise _restir.InputError("the 'profile' protocol has no reference")
        settings = next(row["settings"] for row in self.rows if row["scene"] == scene and row["settings"])
        return owner, record["job"] | {"settings": settings}

    def __str__(self) -> str:
        table, notes = tables.brief(self.data)
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join(["  ".join(map(str.ljust, line, widths)).rstrip() for line in table] + notes)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from .report import notebook_figures  # noqa: PLC0415 (it imports this module)

        table, notes = tables.brief(self.data)
        lines = [
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in line)
            for line, tag in zip(table, ["th"] + ["td"] * len(self.rows), strict=True)
        ]
        parts = [f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>", *(f"<p>{note}</p>" for note in notes)]
        return "".join(parts + [f'<img src="{url}" style="max-width: 100%">' for url in notebook_figures(self)])


def load_results(folder: PathLike) -> Results:
    """Reads what `restir compare` wrote to a folder."""
    document = _restir.Value.read(Path(folder) / "results.json")
    if document.at("format").integer(0, 2**31) != FORMAT:
        document.at("format").fail(f"this version of restir reads only format {FORMAT}")
    for key in ("title", "version", "protocol", "seeds", "baseline", "metric", "processor", "scenes", "rows", "runs"):
        document.at(key)
    data = json.loads((Path(folder) / "results.json").read_bytes())  # The strict reader would sort the regions.
    names = []
    for owner in filter(None, data["rows"] + [scene["reference"] for scene in data["scenes"]]):
        names += [*owner["sequence"], *owner.get("audit", {}).values(), owner.get("z_map"), owner.get("flip_map")]

    def read(file: Path) -> Image:
        if not file.is_file():
            raise _restir.InputError(f"{file}: no such file")
        return np.asarray(np.load(file)) if file.suffix == ".npy" else _restir.read_radiance(file)

    return Results(data, {name: read(Path(folder) / name) for name in names if name})

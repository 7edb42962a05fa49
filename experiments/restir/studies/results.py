"""The numbers and images of a finished study, in memory and on disk."""

import csv
import io
import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import _restir

from .._jobs import Image, PathLike
from .regions import WHOLE_IMAGE
from .scoring import METRICS

FORMAT = 1

type Record = dict[str, Any]


def image_name(scene: int, method: int | None) -> str:
    """Files are numbered, since users' names need not be valid in a path."""
    return f"images/scene{scene}-{'reference' if method is None else f'method{method}'}.exr"


def _mean_and_error(runs: list[Record], metric: str) -> tuple[float | None, float | None]:
    """The mean, and its standard error. Only seeds are independent, so the frames of one are averaged first."""
    by_seed: dict[int, list[float]] = {}
    for run in runs:
        if run[metric] is None:
            return None, None
        by_seed.setdefault(run["seed"], []).append(run[metric])
    means = [statistics.fmean(values) for values in by_seed.values()]
    return statistics.fmean(means), statistics.stdev(means) / len(means) ** 0.5 if len(means) > 1 else None


def summarise(runs: list[Record], method: str, baseline: str) -> Record:
    """One method's row, from all the runs on a scene. A ratio is the baseline's error over the method's."""

    def select(name: str, region: str) -> list[Record]:
        return [run for run in runs if run["method"] == name and run["region"] == region]

    regions: dict[str, Record] = {}
    for region in dict.fromkeys(run["region"] for run in runs):
        ours, theirs = select(method, region), select(baseline, region)
        summary: Record = {"standard_errors": {}, "ratios": {}}
        for metric in METRICS:
            summary[metric], summary["standard_errors"][metric] = _mean_and_error(ours, metric)
            error, base = summary[metric] or 0, _mean_and_error(theirs, metric)[0] or 0
            summary["ratios"][metric] = base / error if min(error, base) > 0 else None
        regions[region] = summary

    whole = select(method, WHOLE_IMAGE)
    row = {key: whole[0][key] for key in ("scene", "method", "biased")}
    row |= {key: statistics.mean(run[key] for run in whole) for key in ("seconds", "frames")}
    row["non_finite"] = sum(run["non_finite"] for run in whole)
    return row | regions.pop(WHOLE_IMAGE) | {"regions": regions}


def _as_text(cell: object) -> object:
    """A spreadsheet would run a name such as "=A1" as a formula. After an apostrophe it shows it."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


@dataclass
class Results:
    data: Record
    """The contents of results.json."""
    images: dict[str, Image]
    """The first seed's last scored frame, under the "image" of each row and of each scene's reference."""

    @property
    def rows(self) -> list[Record]:
        """One for each scene and method: means over seeds, standard errors, ratios, and the same for each region."""
        rows: list[Record] = self.data["rows"]
        return rows

    @property
    def runs(self) -> list[Record]:
        """One for each scene, method, seed, scored frame and region."""
        runs: list[Record] = self.data["runs"]
        return runs

    def row(self, scene: str, method: str) -> Record:
        return {(row["scene"], row["method"]): row for row in self.rows}[scene, method]

    def image(self, scene: str, method: str | None = None) -> Image:
        """A method's image, or without a method the scene's reference."""
        if method is None:
            return self.images[{one["name"]: one for one in self.data["scenes"]}[scene]["reference"]["image"]]
        return self.images[self.row(scene, method)["image"]]

    def csv(self) -> str:
        """One line for each scene, method and region."""
        text = io.StringIO()
        writer = csv.writer(text)
        facts = ["seconds", "frames", "biased"]
        writer.writerow(["scene", "method", "region", *facts, *METRICS, *(f"{name}_ratio" for name in METRICS)])
        for row in self.rows:
            for region, scores in {WHOLE_IMAGE: row, **row["regions"]}.items():
                cells = [row["scene"], row["method"], region, *(row[fact] for fact in facts)]
                cells += [*(scores[name] for name in METRICS), *(scores["ratios"][name] for name in METRICS)]
                writer.writerow(map(_as_text, cells))
        return text.getvalue()

    def save(self, folder: PathLike) -> None:
        """Writes the images and results.json, which is all that `load_results` and `restir report` need."""
        (Path(folder) / "images").mkdir(parents=True, exist_ok=True)
        for name, image in self.images.items():
            _restir.write_picture(Path(folder) / name, image, _restir.Job(), "")
        text = json.dumps(self.data, indent=1, ensure_ascii=False, allow_nan=False)
        _restir.write_atomically(Path(folder) / "results.json", f"{text}\n".encode())

    def __str__(self) -> str:
        def number(value: float | None, style: str) -> str:
            return "-" if value is None else format(value, style)

        table = [["scene", "method", "seconds", "frames", "relmse", "ratio", "flip"]]
        for row in self.rows:
            cells = [row["scene"], row["method"] + (" (biased)" if row["biased"] else "")]
            cells.append(number(row["seconds"], ".3g") + (" (off budget)" if row["off_budget"] else ""))
            cells += [number(row["frames"], ".1f"), number(row["relmse"], ".3g")]
            table.append([*cells, number(row["ratios"]["relmse"], ".2f"), number(row["flip"], ".3g")])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in table)

    __repr__ = __str__


def load_results(folder: PathLike) -> Results:
    """Reads what `restir compare` wrote to a folder."""
    document = _restir.Value.read(Path(folder) / "results.json")
    if document.at("format").integer(0, 2**31) != FORMAT:
        document.at("format").fail(f"this version of restir reads only format {FORMAT}")
    for key in ("title", "version", "protocol", "seeds", "baseline", "device", "processor", "threads", "runs"):
        document.at(key)
    owners = document.at("rows").items() + [scene.at("reference") for scene in document.at("scenes").items()]
    names = [owner.at("image").text() for owner in owners]
    data = json.loads((Path(folder) / "results.json").read_bytes())  # The strict reader would sort the regions.
    return Results(data, {name: _restir.read_radiance(Path(folder) / name) for name in names})

"""Fills in the HTML page, and writes each of its pictures to a file too."""

import datetime
import itertools
from pathlib import Path

import _restir
import jinja2

from ..._jobs import Image
from ...arrays import bin_edges, png
from .. import tables
from ..bias import SPLIT_METRICS
from ..regions import WHOLE_IMAGE
from ..results import Results
from ..scoring import METRICS
from ..style import Style
from ..summary import Record
from ..transient import light_in_flight, response_figure
from .drawing import COLOURS, drawing, encode
from .figure import paper_figure
from .maps import audit_layers, error_layers
from .plots import convergence_plot, sweep_plots
from .radiance import STEPS_PER_STOP, encode_radiance, tone_table
from .video import side_by_side
from .view import SceneView, data_url


class _Section:
    """What the template shows of one scene."""

    def __init__(self, view: SceneView, style: Style, folder: Path) -> None:
        self.view, self.scene, self.rows, self._folder = view, view.scene, view.rows, folder
        display = view.scene["job"]["display"]
        for _, owner in view.owners:
            self._write(Path(owner["image"]).stem.partition("-")[2], {"png": png(view.shown(owner))})
        self.errors, self.audits = error_layers(view), audit_layers(view)
        for layer in self.errors:
            for number, picture in layer.pictures.items():
                self._write(f"method{number}-{layer.key}", {"png": picture})
        self.viewer = {
            "size": view.scene["job"]["size"],
            "stepsPerStop": STEPS_PER_STOP,
            "tones": tone_table(display),
            "images": [encode_radiance(view.radiance(owner["image"]), display) for _, owner in view.owners],
        }
        names = dict.fromkeys(name for row in view.rows for name in row["passes"])
        self.passes = dict(zip(names, itertools.cycle(COLOURS)))
        self.is_sequence = view.scene["job"].get("frames", 1) > 1
        video = side_by_side(view) if self.is_sequence else None
        self.video = self._write("sequence", {"webm": video}) if video else None
        self.transient = self._transient() if view.settings.get("histogram.bins") else None
        self.figure, self.regions, self.sweeps = None, [], []
        if view.reference:
            self.figure = self._write("figure", paper_figure(view, style, ["png", "pdf"]))
            self.regions = [self._region(number, name) for number, name in enumerate(tables.by_region(view.rows[0]))]
            self.sweeps = [self._write(f"sweep{number}", plot) for number, plot in enumerate(sweep_plots(view))]

    def _transient(self) -> Record:
        view = self.view
        # Two methods may not share a name, but one may be called "Reference".
        histograms: dict[str, Image] = {}
        for label, owner in view.owners:
            histograms[label + " " * (label in histograms)] = view.images[owner["image"]]
        edges = list(bin_edges(view.settings))
        with drawing():
            response = encode(response_figure(histograms, edges), ["svg", "pdf"])
            flight = light_in_flight(histograms, edges)
        return {"response": self._write("response", response), "flight": self._write("flight", {"gif": flight})}

    def _region(self, number: int, region: str) -> Record:
        assert self.view.reference is not None
        scores = [tables.by_region(row)[region] for row in self.rows]
        leading = self.view.data["metric"]
        metrics = [name for name in dict.fromkeys([leading, *METRICS]) if any(one[name] is not None for one in scores)]
        plot = convergence_plot(self.view, region)
        return {
            "name": None if region == WHOLE_IMAGE else region,
            "metrics": metrics,
            "split": leading if leading in SPLIT_METRICS else "relmse",
            "lines": list(zip(self.rows, scores, strict=True)),
            "best": {name: min(one[name] for one in scores if one[name] is not None) for name in metrics},
            "unresolved": any(one["unresolved"] for one in scores),
            "noise": (self.view.reference["noise"] or {}).get(region),
            "plot": plot and self._write(f"convergence-region{number}" if number else "convergence", plot),
        }

    def _write(self, name: str, files: dict[str, bytes]) -> str:
        """Returns the first file as a data URL."""
        for extension, contents in files.items():
            _restir.write_atomically(self._folder / f"scene{self.view.index}-{name}.{extension}", contents)
        return data_url(*next(iter(files.items())))


def _instant(timestamp: float) -> str:
    return datetime.datetime.fromtimestamp(timestamp, datetime.UTC).strftime("%Y-%m-%d %H:%M UTC")


def render_page(results: Results, views: list[SceneView], style: Style, figures: Path) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"duration": tables.duration, "figures": tables.figures}
    environment.filters |= {"png": lambda contents: data_url("png", contents)}
    started = [run["started"] for run in results.runs if run["started"]]
    return environment.get_template("report.html.jinja").render(
        results.data,
        sections=[_Section(view, style, figures) for view in views],
        period=list(dict.fromkeys(map(_instant, (min(started), max(started))))),
        reused=sum(row["reused_runs"] for row in results.rows),
    )

"""How the paper's figure looks: a study's key `figure`, and the options of `restir report`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from _restir import Job, Value

from .._jobs import to_value
from .regions import read_rectangle

type Rectangle = tuple[int, int, int, int]

CAPTION_METRICS = ["relmse", "mse", "nmse", "display_mse", "mape", "flip"]
MOST_INSETS = 6


@dataclass
class Style:
    metric: str
    methods: list[str]
    insets: dict[str, int | list[Rectangle]]
    """For each scene: how many to choose, or the chosen ones."""
    inset_size: int | None = None
    labels: dict[str, str] = field(default_factory=dict)
    width: float = 7
    font_size: float = 8
    font: str = "sans-serif"
    display: dict[str, Any] = field(default_factory=dict)


def _insets(value: Value, size: list[int]) -> int | list[Rectangle]:
    if not isinstance(json.loads(value.json()), list):
        return value.integer(1, MOST_INSETS)
    if not 1 <= len(value.items()) <= MOST_INSETS:
        value.fail(f"expected 1 to {MOST_INSETS} rectangles")
    return [read_rectangle(one, *size) for one in value.items()]


def read_style(layers: Sequence[Value], sizes: dict[str, list[int]], methods: list[str], metric: str) -> Style:
    """Later layers override earlier ones. `sizes` are those of the scenes, by name."""
    style = Style(metric, methods, dict.fromkeys(sizes, 2))
    for layer in layers:
        layer.allow(list(Style.__dataclass_fields__))
        for key, given in json.loads(layer.json()).items():
            value = layer.at(key)
            match key:
                case "metric":
                    style.metric = value.choice(CAPTION_METRICS)
                case "methods":
                    style.methods = [one.choice(methods) for one in value.items()]
                    if not style.methods:
                        value.fail("expected at least one method")
                case "insets" if isinstance(given, dict):
                    value.allow(list(sizes))
                    style.insets |= {scene: _insets(value.at(scene), sizes[scene]) for scene in given}
                case "insets":
                    style.insets = {scene: _insets(value, size) for scene, size in sizes.items()}
                case "inset_size":
                    style.inset_size = value.integer(1, min(min(size) for size in sizes.values()))
                case "labels":
                    value.allow(methods)
                    style.labels |= {method: value.at(method).text() for method in given}
                case "width":
                    style.width = value.number(2, 30)
                case "font_size":
                    style.font_size = value.number(3, 30)
                case "font":
                    style.font = value.choice(["sans-serif", "serif"])
                case "display":
                    Job().apply(to_value({"display": given}, "figure"), [])
                    style.display |= given
    return style

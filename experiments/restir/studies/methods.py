"""A study's methods: integrators, sweeps over their settings, and images from other renderers."""

import itertools
import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import _restir
from _restir import Job, Value

from .._jobs import to_value
from .image_files import check_image_file, frame_files

RECONSTRUCTION_KEYS = ["denoise", "upscale"]
MOST_METHODS = 1000


@dataclass(frozen=True)
class Method:
    place: Value
    variant: dict[str, Any] = field(default_factory=dict)
    """What a sweep changes."""
    family: str | None = None
    """The name of that sweep."""

    @property
    def external(self) -> bool:
        return "images" in json.loads(self.place.json())

    def job(self, scene_job: Job, realtime: bool) -> Job:
        job = scene_job.copy()
        job.apply(self.place, ["name", "sweep"])
        keys = {key: value for key, value in self.variant.items() if key in RECONSTRUCTION_KEYS}
        keys["settings"] = {key: value for key, value in self.variant.items() if key not in keys}
        try:
            job.apply(to_value(keys, "sweep"), [])
            job.integrand(realtime)
        except _restir.InputError as error:
            self.place.fail(str(error))
        return job


@dataclass(frozen=True)
class ExternalImages:
    """What another renderer made of one scene."""

    files: list[list[Path]]
    """For each independent run, the file of each scored frame."""
    seconds: float
    spp: int | None
    biased: bool


def name_of(entry: Value, default_key: str) -> str:
    """The entry's "name", which defaults to the stem of what `default_key` holds."""
    keys = entry.keys()
    default = json.loads(entry.at(default_key).json()) if default_key in keys else None
    return Path(default).stem if "name" not in keys and isinstance(default, str) else entry.at("name").text()


def check_unused(name: str, taken: dict[str, Any], entry: Value) -> None:
    if name in taken:
        entry.fail(f"the name {name!r} is used twice: give each entry its own 'name'")


def _variants(sweep: Value) -> list[dict[str, Any]]:
    """Every combination of the values."""
    axes = {key: [json.loads(one.json()) for one in sweep.at(key).items()] for key in sweep.keys()}  # noqa: SIM118
    if not axes or not 1 <= math.prod(map(len, axes.values())) <= MOST_METHODS:
        sweep.fail(f"expected settings, each with a list of values, and 1 to {MOST_METHODS} combinations of them")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def read_methods(entries: Value) -> dict[str, Method]:
    methods: dict[str, Method] = {}
    for entry in entries.items():
        keys, name = entry.keys(), name_of(entry, "integrator")
        if "images" in keys:
            entry.allow(["name", "images", "seconds", "spp", "biased"])
        else:
            entry.allow(["name", "integrator", "settings", "sweep", *RECONSTRUCTION_KEYS])
            entry.at("integrator")
        for variant in _variants(entry.at("sweep")) if "sweep" in keys else [{}]:
            values = (f"{key}={one if isinstance(one, str) else json.dumps(one)}" for key, one in variant.items())
            label = f"{name} ({', '.join(values)})" if variant else name
            check_unused(label, methods, entry)
            methods[label] = Method(entry, variant, name if variant else None)
    if all(method.external for method in methods.values()):
        entries.fail("expected at least one method with an 'integrator'")
    return methods


def read_external(method: Value, scene: str, scenes: list[str], resolved: dict[str, Any]) -> ExternalImages:
    """`resolved` is the job of the scene's reference."""

    def of_scene(key: str) -> Value:
        value = method.at(key)
        if not isinstance(json.loads(value.json()), dict) and (key != "images" or len(scenes) == 1):
            return value
        value.allow(scenes)
        return value.at(scene)

    images, keys = of_scene("images"), method.keys()
    places = images.items() if isinstance(json.loads(images.json()), list) else [images]
    files = [frame_files(place, resolved) for place in places]
    if not files or len({run[0].resolve() for run in files}) < len(files):
        images.fail("expected one image, or a list of different ones from independent runs")
    biased = "biased" in keys and method.at("biased").boolean()
    for place, run in zip(places, files, strict=True):
        for file in run:
            biased |= check_image_file(place, file, resolved).biased
    spp = of_scene("spp").integer(1, 2**31 - 1) if "spp" in keys else None
    return ExternalImages(files, of_scene("seconds").positive(), spp, biased)

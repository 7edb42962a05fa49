"""Reads a study and checks all of it, scenes included, before anything is rendered."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import _restir
from _restir import Job, Value

from .._build import file_digest
from .._jobs import PathLike, to_value
from ..examples import find_study
from .image_files import check_image_file, first_difference, frame_files, integrand_of
from .methods import ExternalImages, Method, check_unused, name_of, read_external, read_methods
from .protocols import Protocol, read_protocol
from .regions import Region, read_regions
from .style import read_style

# The keys of a job that say what is integrated, or how it is shown. The methods and the protocol give the others.
SCENE_KEYS = [
    *("scene", "approximate", "defines", "lights", "keep_lights", "camera"),
    *("size", "max_bounces", "filter", "start", "frames", "fps", "settings", "display"),
]
DECIDED_ELSEWHERE = {
    **dict.fromkeys(["spp", "history"], "the study's 'protocol' decides this"),
    **dict.fromkeys(["device", "threads"], "give this once, at the top of the study"),
    **dict.fromkeys(["output", "stats", "aov"], "a study writes only to its own folder"),
    **dict.fromkeys(["integrator", "denoise", "upscale"], "each of the study's 'methods' names its own"),
    "time": "the study's 'protocol' sets the budget, and 'start' sets the scene time",
    "seed": "the study's 'seeds' decides this",
}
LEADING_METRICS = ["relmse", "mse", "nmse", "display_mse"]
MOST_SEEDS = 100_000
USUAL_MAX_SPP = 2**16


@dataclass(frozen=True)
class ReferenceSource:
    job: Job
    resolved: dict[str, Any]
    files: list[Path]
    """One for each scored frame, or none if it is rendered."""
    spp: int | None
    """None if it grows until it resolves the methods."""
    max_spp: int


@dataclass(frozen=True)
class SceneEntry:
    name: str
    scene: _restir.Scene
    file_digests: list[str]
    job: Job
    """What the methods and the reference inherit."""
    resolved: dict[str, Any]
    """The same, with defaults filled in."""
    methods: dict[str, Job]
    resolved_methods: dict[str, dict[str, Any]]
    external: dict[str, ExternalImages]
    reference: ReferenceSource | None
    regions: list[Region]
    notes: list[str]

    @property
    def times(self) -> list[float]:
        """The scene time of each scored frame."""
        return [self.job.time_of(frame) for frame in range(self.job.frames or 1)]


@dataclass(frozen=True)
class StudyText:
    """All that another process needs to read the same study."""

    json: str
    name: str
    folder: str
    overrides: str

    @property
    def value(self) -> Value:
        return Value(self.json, self.name, self.folder)


@dataclass(frozen=True)
class Study:
    text: StudyText
    title: str
    scenes: list[SceneEntry]
    methods: dict[str, Method]
    baseline: str
    protocol: Protocol
    seeds: range
    """They start at 1, since a reference file has most likely been rendered with 0."""
    metric: str
    """The error that leads: of the reference's growth, the curves and the figure."""
    threads: int
    figure: dict[str, Any]
    inputs: list[Path]
    """Every file that the study reads."""


@dataclass(frozen=True)
class _Shared:
    """What every scene entry takes from the rest of the study."""

    study: Value
    job: Job
    scene_names: list[str]
    methods: dict[str, Method]
    protocol: Protocol
    seeds: range


def _read_reference(reference: Value, job: Job, scene: _restir.Scene, seeds: range) -> ReferenceSource:
    keys = reference.keys()
    reference.allow(["spp", "max_spp", "file", "integrator", "settings"])
    if "file" in keys and len(keys) > 1:
        reference.fail("a reference 'file' takes no other key")
    if "spp" in keys and "max_spp" in keys:
        reference.fail("give 'spp', or 'max_spp' for a reference that grows, not both")
    job.apply(reference, ["spp", "max_spp", "file"])
    try:
        biased = job.integrand(False)[1]
    except _restir.InputError as error:
        reference.fail(str(error))
    resolved = json.loads(job.resolved(scene, False))
    if "file" in keys:
        place = reference.at("file")
        files = frame_files(place, resolved)
        for file in files:
            origin = check_image_file(place, file, resolved)
            if origin.seed is not None and origin.seed in seeds:
                cause = "which the methods use too, so they would share noise"
                place.fail(f"{file} was rendered with seed {origin.seed}, {cause}")
            if origin.biased:
                place.fail(f"{file} was rendered with biased settings")
        return ReferenceSource(job, resolved, files, None, 0)
    if biased:
        reference.fail("these settings are biased, so they cannot render a reference")
    spp = reference.at("spp").integer(2, 2**31 - 1) if "spp" in keys else None
    most = reference.at("max_spp").integer(2, 2**31 - 1) if "max_spp" in keys else USUAL_MAX_SPP
    return ReferenceSource(job, resolved, [], spp, spp or most)


def _method_jobs(entry: Value, job: Job, shared: _Shared) -> tuple[dict[str, Job], list[str]]:
    """Each method's job on this scene, and notes. It limits `job` to direct light if no method renders more."""
    realtime = shared.protocol.realtime
    jobs = {name: method.job(job, realtime) for name, method in shared.methods.items() if not method.external}
    if {one.integrand(realtime)[0] for one in jobs.values()} != {"direct"} or "max_bounces" in json.loads(entry.json()):
        return jobs, []
    for one in (job, *jobs.values()):
        one.apply(to_value({"max_bounces": 1}, "study"), [])
    return jobs, ["every method renders direct light only, so the reference does too (max_bounces 1)"]


def _read_scene(name: str, entry: Value, shared: _Shared) -> SceneEntry:
    keys = entry.keys()
    for key in keys:
        if key in DECIDED_ELSEWHERE:
            entry.at(key).fail(DECIDED_ELSEWHERE[key])
    own_keys = ["name", "regions", "reference"]
    entry.allow(own_keys + SCENE_KEYS)
    entry.at("scene")
    job = shared.job.copy()
    job.apply(entry, own_keys)
    jobs, notes = _method_jobs(entry, job, shared)

    scene = _restir.Scene(job)
    resolved_jobs = {key: json.loads(one.resolved(scene, shared.protocol.realtime)) for key, one in jobs.items()}
    given = [owner.at("reference") for owner in (entry, shared.study) if "reference" in json.loads(owner.json())]
    if shared.protocol.type == "profile":
        if given:
            given[0].fail("the 'profile' protocol has no reference")
        reference, standard = None, next(iter(resolved_jobs.values()))
    else:
        place = given[0] if given else to_value({}, f"{name}: reference")
        reference_job = job.copy()
        if integrand_of(next(iter(resolved_jobs.values())))["integrand"] == "time_of_flight":
            reference_job.apply(to_value({"integrator": "tof_path"}, "reference"), [])
        reference = _read_reference(place, reference_job, scene, shared.seeds)
        standard = reference.resolved
    for method, theirs in resolved_jobs.items():
        if difference := first_difference(integrand_of(theirs), integrand_of(standard)):
            key, own, other = difference
            hint = '; for direct light, give the scene "max_bounces": 1' if key == "max_bounces" else ""
            shared.methods[method].place.fail(
                f"{method!r} renders with {key} {own} and the {'reference' if reference else 'first method'} of "
                f"{name!r} with {other}, so they cannot be compared{hint}"
            )
    external = {
        key: read_external(method.place, name, shared.scene_names, standard)
        for key, method in shared.methods.items()
        if method.external
    }
    resolved = {key: value for key, value in standard.items() if key in SCENE_KEYS and key != "settings"}
    regions = read_regions(entry.at("regions"), resolved["size"], scene) if "regions" in keys else []
    digests = [file_digest(file) for file in scene.files]
    return SceneEntry(name, scene, digests, job, resolved, jobs, resolved_jobs, external, reference, regions, notes)


def _scene_entries(study: Value) -> dict[str, Value]:
    entries: dict[str, Value] = {}
    for entry in study.at("scenes").items():
        name = name_of(entry, "scene")
        check_unused(name, entries, entry)
        entries[name] = entry
    if not entries:
        study.at("scenes").fail("expected at least one entry")
    sharing = sum("reference" not in json.loads(entry.json()) for entry in entries.values())
    if sharing > 1 and "reference" in json.loads(study.json()) and "file" in study.at("reference").keys():  # noqa: SIM118
        cause = "one file cannot be the reference of several scenes: give each scene its own 'reference'"
        study.at("reference").fail(cause)
    return entries


def parse_study(text: StudyText, file: Path | None = None, *, needs_device: bool = True) -> Study:
    study = text.value
    keys = study.keys()
    if "scene" in keys and "methods" not in keys:
        study.fail("this is a job, not a study: run `restir render`")
    own_keys = ["title", "scenes", "methods", "baseline", "protocol", "reference", "seeds", "metric", "figure"]
    study.allow([*own_keys, "display", "device", "threads"])

    methods = read_methods(study.at("methods"))
    baseline = study.at("baseline").choice(list(methods)) if "baseline" in keys else next(iter(methods))
    seeds = range(1, 1 + (study.at("seeds").integer(1, MOST_SEEDS) if "seeds" in keys else 5))
    protocol = read_protocol(study.at("protocol"))
    for method in methods.values():
        if method.external and protocol.type == "profile":
            method.place.fail("the 'profile' protocol times passes, and images have none")
    title = study.at("title").text() if "title" in keys else file.stem if file else "Study"
    metric = study.at("metric").choice(LEADING_METRICS) if "metric" in keys else LEADING_METRICS[0]

    job = Job()
    job.apply(study, own_keys)
    job.apply(Value(text.overrides, "compare", ""), [])
    if needs_device:
        _restir.check_device(job.device)
    entries = _scene_entries(study)
    shared = _Shared(study, job, list(entries), methods, protocol, seeds)
    scenes = [_read_scene(name, entry, shared) for name, entry in entries.items()]

    given = json.loads(text.json) | json.loads(text.overrides)
    if "figure" in keys:
        read_style([study.at("figure")], {one.name: one.resolved["size"] for one in scenes}, list(methods), metric)
    inputs = [file] if file else []
    for scene in scenes:
        inputs += [*scene.scene.files, *(one.file for one in scene.regions if one.file)]
        inputs += scene.reference.files if scene.reference else []
        inputs += [one for images in scene.external.values() for run in images.files for one in run]
    threads, figure = int(given.get("threads", 0)), given.get("figure", {})
    return Study(text, title, scenes, methods, baseline, protocol, seeds, metric, threads, figure, inputs)


def read_study(
    source: PathLike | Mapping[str, Any], overrides: Mapping[str, Any], *, needs_device: bool = True
) -> Study:
    """`overrides` holds the device and the threads, where the caller gave them."""
    file = None if isinstance(source, Mapping) else find_study(Path(os.fspath(source)))
    value = to_value(source, "study") if file is None else Value.read(file)
    folder = file.absolute().parent if file else Path.cwd()
    text = StudyText(value.json(), str(file or "study"), str(folder), to_value(overrides, "compare").json())
    return parse_study(text, file, needs_device=needs_device)

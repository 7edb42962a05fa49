"""Reads a study and checks all of it, scenes included, before anything is rendered."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import _restir
from _restir import Job, Value

from .._jobs import PathLike, to_value
from .reference import ReferenceSource, read_reference
from .regions import Region, read_regions

# The keys of a job that say what is integrated, or how it is shown. The methods and the protocol give the others.
SCENE_KEYS = [
    *("scene", "approximate", "defines", "lights", "keep_lights", "camera"),
    *("size", "max_bounces", "filter", "start", "frames", "fps", "settings", "display"),
]
DECIDED_ELSEWHERE = {
    **dict.fromkeys(["spp", "history"], "the study's 'protocol' decides this"),
    **dict.fromkeys(["device", "threads"], "give this once, at the top of the study"),
    **dict.fromkeys(["output", "stats", "aov"], "a study writes only to its own folder"),
    "time": "the study's 'protocol' sets the budget, and 'start' sets the scene time",
    "integrator": "each of the study's 'methods' names its own",
    "seed": "the study's 'seeds' decides this",
}
MOST_SEEDS = 100_000


@dataclass(frozen=True)
class Protocol:
    realtime: bool
    seconds: float | None
    """The budget of one image. Without it, that of a realtime study is the slowest method's frame."""
    history: int
    seeds: range
    """They start at 1, since a reference file has most likely been rendered with 0."""


@dataclass(frozen=True)
class SceneEntry:
    name: str
    scene: _restir.Scene
    job: Job
    """What the methods and the reference inherit."""
    resolved: dict[str, Any]
    """The same, with defaults filled in."""
    methods: dict[str, Job]
    reference: ReferenceSource
    regions: list[Region]
    notes: list[str]

    @property
    def times(self) -> list[float]:
        """The scene time of each scored frame."""
        return [self.job.time_of(frame) for frame in range(self.job.frames or 1)]


@dataclass(frozen=True)
class Study:
    title: str
    scenes: list[SceneEntry]
    baseline: str
    protocol: Protocol
    inputs: list[Path]
    """Every file that the study reads."""


def _named(entries: Value, default_key: str) -> dict[str, Value]:
    """Entries by their "name", which defaults to the stem of what `default_key` holds."""
    named: dict[str, Value] = {}
    for entry in entries.items():
        keys = entry.keys()
        if "name" in keys:
            name = entry.at("name").text()
        else:
            default = json.loads(entry.at(default_key).json()) if default_key in keys else None
            name = Path(default).stem if isinstance(default, str) else entry.at("name").text()
        if name in named:
            entry.fail(f"the name {name!r} is used twice: give each entry its own 'name'")
        named[name] = entry
    if not named:
        entries.fail("expected at least one entry")
    return named


def _read_protocol(protocol: Value, seeds: range) -> Protocol:
    keys = protocol.keys()
    protocol.allow(["type", "seconds", "history"])
    if protocol.at("type").choice(["offline", "realtime"]) == "offline":
        if "history" in keys:
            protocol.at("history").fail("only the 'realtime' protocol has a history")
        return Protocol(False, protocol.at("seconds").positive(), 0, seeds)
    seconds = protocol.at("seconds").positive() if "seconds" in keys else None
    return Protocol(True, seconds, protocol.at("history").integer(0, 1_000_000) if "history" in keys else 30, seeds)


def _integrand(job: Job, realtime: bool, place: Value) -> str:
    try:
        return job.integrand(realtime)[0]
    except _restir.InputError as error:
        place.fail(str(error))


def _method_jobs(entry: Value, job: Job, methods: dict[str, Value], realtime: bool) -> tuple[dict[str, Job], list[str]]:
    """Each method's job on this scene, and notes. It limits `job` to direct light if no method renders more."""
    jobs = {}
    for name, method in methods.items():
        jobs[name] = job.copy()
        jobs[name].apply(method, ["name"])
    integrands = {_integrand(jobs[name], realtime, method) for name, method in methods.items()}
    if integrands != {"direct"} or "max_bounces" in json.loads(entry.json()):
        return jobs, []
    for one in (job, *jobs.values()):
        one.apply(to_value({"max_bounces": 1}, "study"), [])
    return jobs, ["every method renders direct light only, so the reference does too (max_bounces 1)"]


def _read_scene(
    name: str, entry: Value, shared: Job, study: Value, methods: dict[str, Value], protocol: Protocol
) -> SceneEntry:
    keys = entry.keys()
    for key in keys:
        if key in DECIDED_ELSEWHERE:
            entry.at(key).fail(DECIDED_ELSEWHERE[key])
    own_keys = ["name", "regions", "reference"]
    entry.allow(own_keys + SCENE_KEYS)
    entry.at("scene")
    job = shared.copy()
    job.apply(entry, own_keys)
    jobs, notes = _method_jobs(entry, job, methods, protocol.realtime)

    scene = _restir.Scene(job)
    reference = read_reference((entry if "reference" in keys else study).at("reference"), job, scene, protocol.seeds)
    resolved = {
        key: value for key, value in json.loads(reference.job.resolved(scene, False)).items() if key in SCENE_KEYS
    }
    del resolved["settings"]
    for method, method_job in jobs.items():
        direct = method_job.integrand(protocol.realtime)[0] == "direct"
        bounces = min(resolved["max_bounces"], 1) if direct else resolved["max_bounces"]
        if bounces != reference.bounces:
            methods[method].fail(
                f"{method!r} renders paths of up to {bounces} bounce(s) and the reference of {name!r} has "
                f'{reference.bounces}, so they cannot be compared; for direct light, give the scene "max_bounces": 1'
            )
    regions = read_regions(entry.at("regions"), resolved["size"], scene) if "regions" in keys else []
    return SceneEntry(name, scene, job, resolved, jobs, reference, regions, notes)


def read_study(source: PathLike | Mapping[str, Any], overrides: Mapping[str, Any]) -> Study:
    """`overrides` holds the device and the threads, where the caller gave them."""
    file = None if isinstance(source, Mapping) else Path(os.fspath(source))
    study = to_value(source, "study") if file is None else Value.read(file)
    keys = study.keys()
    if "scene" in keys and "methods" not in keys:
        study.fail("this is a job, not a study: run `restir render`")
    job_keys = ["display", "device", "threads"]
    own_keys = ["title", "scenes", "methods", "baseline", "protocol", "reference", "seeds"]
    study.allow(own_keys + job_keys)

    methods = _named(study.at("methods"), "integrator")
    for method in methods.values():
        method.allow(["name", "integrator", "settings"])
        method.at("integrator")
    baseline = study.at("baseline").choice(list(methods)) if "baseline" in keys else next(iter(methods))
    seeds = study.at("seeds").integer(1, MOST_SEEDS) if "seeds" in keys else 5
    protocol = _read_protocol(study.at("protocol"), range(1, seeds + 1))
    title = study.at("title").text() if "title" in keys else file.stem if file else "Study"

    shared = Job()
    shared.apply(study, own_keys)
    shared.apply(to_value(overrides, "compare"), [])
    _restir.check_device(shared.device)
    entries = _named(study.at("scenes"), "scene")
    if sum("reference" not in json.loads(entry.json()) for entry in entries.values()) > 1:
        common = study.at("reference")
        if "file" in json.loads(common.json()):
            common.fail("one file cannot be the reference of several scenes: give each scene its own 'reference'")
    scenes = [_read_scene(name, entry, shared, study, methods, protocol) for name, entry in entries.items()]

    inputs = [file] if file else []
    for scene in scenes:
        inputs += [*scene.scene.files, *scene.reference.files, *(one.file for one in scene.regions if one.file)]
    return Study(title, scenes, baseline, protocol, inputs)

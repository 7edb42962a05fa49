"""What the methods are scored against: a file, or two independent halves that are rendered once and cached."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import _restir
import numpy as np
from _restir import Job, Value

from .._jobs import Image, make_job
from . import cache

# Methods use the seeds from 1 up, and never reach these.
HALF_SEEDS = (0xFFFF_FFF0, 0xFFFF_FFF1)
CHUNK_FRAMES = 128
SECONDS_BETWEEN_SAVES = 30


@dataclass(frozen=True)
class Reference:
    image: Image
    halves: tuple[Image, Image] | None
    origin: dict[str, Any]
    """Its file's name, or its samples and its entry in the cache."""

    def scorer(self, job: Job) -> _restir.Scorer:
        return _restir.Scorer(*self.halves, job) if self.halves else _restir.Scorer(self.image, job)


@dataclass(frozen=True)
class ReferenceSource:
    job: Job
    bounces: int
    """The longest path that it holds."""
    spp: int
    files: list[Path]
    """One for each scored frame, or none if it is rendered."""
    inputs: dict[str, Any]
    """What names it in the cache."""

    def obtain(
        self, stage: _restir.Stage, scene: _restir.Scene, frame: int, progress: Callable[[float], None]
    ) -> Reference:
        if self.files:
            return Reference(_restir.read_radiance(self.files[frame]), None, {"file": self.files[frame].name})
        path = cache.entry_path(self.inputs, self.job.time_of(frame))
        halves = cache.load(path)
        if halves is None or 2 * halves.frames < self.spp:
            renderer = _restir.Renderer(stage, scene, self.job, False, None)
            halves = _extend(halves, (self.spp + 1) // 2, renderer, self.job.time_of(frame), path, progress)
        first, second = halves.means.astype(np.float32)
        origin = {"integrator": self.inputs["integrator"], "spp": 2 * halves.frames, "cache_entry": path.name}
        return Reference((first + second) / 2, (first, second), origin)


def _extend(
    halves: cache.Halves | None,
    frames: int,
    renderer: _restir.Renderer,
    scene_time: float,
    path: Path,
    progress: Callable[[float], None],
) -> cache.Halves:
    """Renders the frames that each half lacks, and saves as it goes, so that an interruption loses little."""
    first = done = halves.frames if halves else 0
    saved = time.monotonic()
    while halves is None or done < frames:
        count = min(CHUNK_FRAMES, frames - done)
        images = []
        for index, seed in enumerate(HALF_SEEDS):

            def report(_: str, share: float, before: float = done - first + index * count / 2, n: int = count) -> None:
                progress((before + share * n / 2) / (frames - first))

            renderer.reset(seed, done)
            renderer.render(scene_time, count, 0.0, report)
            if lost := json.loads(renderer.stats())["non_finite"]:
                raise RuntimeError(f"{lost} samples of the reference were not finite, so it cannot be trusted")
            images.append(renderer.image())
        sums = np.array(images, np.float64) * count + (halves.means * done if halves else 0)
        done += count
        halves = cache.Halves(sums / done, done)
        if done == frames or time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
            cache.save(path, halves)
            saved = time.monotonic()
    return halves


def _bounces(resolved: dict[str, Any]) -> int:
    direct = json.loads(_restir.describe_integrator(resolved["integrator"]))["integrand"] == "direct"
    return int(min(resolved["max_bounces"], 1) if direct else resolved["max_bounces"])


def _check_file(place: Value, file: Path, resolved: dict[str, Any], seeds: range) -> None:
    """An EXR of ours says what it shows, and that must be the same. Of other files only the size can be checked."""
    image = _restir.read_radiance(file)
    width, height = resolved["size"]
    if image.shape != (height, width, 3):
        place.fail(f"{file} is {image.shape[1]}x{image.shape[0]}x{image.shape[2]}, and the scene is {width}x{height}x3")
    if not np.isfinite(image).all():
        place.fail(f"{file} has pixels that are not finite")
    if not (header := _restir.read_job_header(file)):
        return
    theirs = json.loads(header)
    theirs["max_bounces"] = _bounces(theirs)
    keys = ["max_bounces", "filter"]
    if "frames" in resolved:
        keys += ["start", "fps"]
    elif "frames" not in theirs:  # The header of one image from a sequence does not say which it is.
        keys += ["start"]
    for key in keys:
        if theirs.get(key) != resolved.get(key):
            place.fail(f"{file} was rendered with {key} {theirs.get(key)}, and the scene has {resolved.get(key)}")
    if theirs["seed"] in seeds:
        place.fail(
            f"{file} was rendered with seed {theirs['seed']}, which the methods use too, so they would share noise"
        )
    if make_job(None, {key: theirs[key] for key in ("integrator", "settings")}, str(file)).integrand(False)[1]:
        place.fail(f"{file} was rendered with biased settings")


def _prepare_cache() -> None:
    folder = cache.reference_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _restir.InputError(f"{folder}: cannot make the cache ({error.strerror}); set RESTIR_CACHE") from None


def read_reference(reference: Value, scene_job: Job, scene: _restir.Scene, seeds: range) -> ReferenceSource:
    """`seeds` are those of the methods."""
    keys = reference.keys()
    reference.allow(["spp", "file", "integrator", "settings"])
    job = scene_job.copy()
    if "file" in keys:
        if len(keys) > 1:
            reference.fail("a reference 'file' takes no other key")
        place = reference.at("file")
        files = [_restir.numbered(place.path(), n) for n in range(job.frames)] if job.frames else [place.path()]
        if len(set(files)) < len(files):
            place.fail("several frames are scored, so the name needs #### for the frame's number")
        resolved = json.loads(job.resolved(scene, False))
        for file in files:
            _check_file(place, file, resolved, seeds)
        return ReferenceSource(job, _bounces(resolved), 0, files, {})

    spp = reference.at("spp").integer(2, 2**31 - 1)
    job.apply(reference, ["spp"])
    try:
        biased = job.integrand(False)[1]
    except _restir.InputError as error:
        reference.fail(str(error))
    if biased:
        reference.fail("these settings are biased, so they cannot render a reference")
    inputs = cache.describe_inputs(job, scene)
    source = ReferenceSource(job, _bounces(inputs), spp, [], inputs)
    for frame in range(job.frames or 1):
        # A read-only cache is fine, so long as it already holds what is asked for.
        path = cache.entry_path(inputs, job.time_of(frame))
        if not path.exists():
            _prepare_cache()
            _restir.check_outputs([path], [])
    return source

"""Rendering whole jobs, or frame by frame."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import _restir
import numpy as np
from numpy.lib import recfunctions
from numpy.typing import NDArray

from ._jobs import Image, PathLike, make_job, tell, to_value
from ._progress import progress_bar
from .arrays import Picture, picture
from .scene import Scene

type Source = PathLike | Mapping[str, Any] | Scene


class Renderer:
    """Renders one view of a scene, frame by frame, and keeps its reservoirs between frames.

    Stepping is a sequence, so the integrator takes its `realtime` preset unless `settings` names another. What is not
    given comes from the scene. `camera` overrides fields of the scene's camera for this renderer alone, which then no
    longer follows `scene.camera`.
    """

    def __init__(
        self,
        scene: Scene,
        integrator: str = "path",
        *,
        settings: Mapping[str, Any] | None = None,
        size: Sequence[int] | None = None,
        max_bounces: int | None = None,
        filter: str | None = None,
        denoise: str | None = None,
        upscale: int | None = None,
        seed: int = 0,
        device: str = "cpu",
        threads: int = 0,
        camera: Mapping[str, Any] | None = None,
    ) -> None:
        keys = {"integrator": integrator, "settings": settings, "size": size, "max_bounces": max_bounces}
        keys |= {"filter": filter, "seed": seed, "device": device, "threads": threads}
        keys |= {"denoise": denoise, "upscale": upscale}
        job = make_job(None, keys, "restir.Renderer")
        own_camera = None if camera is None else to_value(camera, "restir.Renderer: camera")
        self.scene = scene
        self._seed, self._time = seed, 0.0
        with scene._lock:
            self._stage = scene._stage(job, threads)
            self._native = _restir.Renderer(self._stage, scene._native, job, True, own_camera)
            self._job = json.loads(job.resolved(scene._native, True))

    def step(self, time: float | None = None, *, frames: int = 1) -> None:
        """Renders a frame, or several, at a scene time in seconds (by default that of the last step).

        Frames accumulate while the time, the camera and the scene stay as they are. After a change the image starts
        anew, and the reservoirs stay.
        """
        if frames < 1 or (time is not None and not math.isfinite(time)):
            raise _restir.InputError(f"step: expected a finite time and at least 1 frame, found {time} and {frames}")
        with self.scene._lock:
            if time is not None:
                self._time = time
            if frames == 1:
                self._native.render(self._time, 1, 0.0, None)
            else:
                with progress_bar(quiet=False) as progress:
                    self._native.render(self._time, frames, 0.0, progress)

    @property
    def image(self) -> Picture:
        """The mean of the accumulated frames: linear RGB, height x width x 3, top row first."""
        with self.scene._lock:
            return picture(self._native.image(), self._job)

    def aov(self, name: str) -> Picture:
        """One of `aov_names`, for the last frame: height x width, or height x width x channels."""
        with self.scene._lock:
            pixels = self._native.aov(name)
        return picture(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)

    @property
    def aov_names(self) -> list[str]:
        """The geometry's AOVs, and the integrator's own."""
        return self._native.aov_names()

    @property
    def reservoirs(self) -> NDArray[np.void]:
        """A copy of the last frame's reservoirs, as a structured array: height x width, or height x width x bins."""
        with self.scene._lock:
            height, width, fields, values = self._native.reservoirs()
        if not fields:
            raise _restir.InputError(f"'{self._job['integrator']}' keeps no reservoirs, or has rendered no frame yet")
        record = np.dtype([(name, "i8" if whole else "f4", (count,) * (count > 1)) for name, count, whole in fields])
        columns = values.reshape(-1, height, width, sum(count for _, count, _ in fields))
        records: NDArray[np.void] = recfunctions.unstructured_to_structured(columns, record)
        return records[0] if len(records) == 1 else np.moveaxis(records, 0, 2)

    @property
    def stats(self) -> dict[str, Any]:
        """The statistics of the accumulated frames, as `--stats` writes them."""
        with self.scene._lock:
            return dict(json.loads(self._native.stats()))

    def clear(self) -> None:
        """Empties the image and the statistics. The reservoirs stay."""
        with self.scene._lock:
            self._native.clear()

    def reset(self, seed: int | None = None) -> None:
        """Starts over, without history. With the same seed, the same steps give the same images."""
        with self.scene._lock:
            if seed is not None:
                make_job(None, {"seed": seed}, "reset")
                self._seed = seed
            self._time = 0.0
            self._native.reset(self._seed, 0)


def prepare(source: Source, job: _restir.Job) -> _restir.JobRunner:
    """Checks the job and loads its scene, unless `source` is a loaded scene."""
    if isinstance(source, Scene):
        with source._lock:
            return _restir.JobRunner(job, source._native)
    runner = _restir.JobRunner(job, None)
    tell(json.loads(runner.remarks()))
    return runner


def render(source: Source, **keys: Any) -> Picture:
    """Renders a job or a scene (a file, a mapping or a `Scene`). Keywords are a job's keys, and override it.

    Returns linear RGB, height x width x 3; for a sequence, frames x height x width x 3, with `times`. It writes
    the files that `output` and `stats` name. A single image with an `output` is checkpointed as the program does it.
    """
    job = make_job(None if isinstance(source, Scene) else source, keys, "restir.render")
    if job.frames is not None:  # Every image is returned, so none can be skipped.
        job.apply(to_value({"checkpoint": 0}, "restir.render"), [])
    runner = prepare(source, job)
    images: list[Image] = []
    with progress_bar(job.quiet) as progress:
        stats = json.loads(runner.run(progress, images.append))
    if stats["non_finite"]:
        tell([f"warning: {stats['non_finite']} samples were not finite"])
    return picture(images[0], stats["job"]) if job.frames is None else picture(images, stats["job"], range(job.frames))


def integrators() -> dict[str, dict[str, Any]]:
    """Every integrator's summary, settings and presets, as `restir integrators --json` prints them."""
    return {name: json.loads(_restir.describe_integrator(name)) for name in _restir.integrator_names()}

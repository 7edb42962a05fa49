"""The rendering in a study, as tasks that any process can do: this one, or a cluster's worker."""

import json
import math
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import _restir

from .._jobs import Image
from .protocols import Budget, FrameCost
from .store import pack_run
from .study import Study

# Warming up and calibrating use a seed that neither the scored runs nor the references do.
UNSCORED_SEED = 0xFFFF_FF00
CALIBRATION_FRAMES = 7
# Temporal reuse first runs in the second frame, and an automatic schedule tries its alternatives in the next four.
WARM_UP_FRAMES = 6
GENERAL_AOVS = {"depth", "normal", "albedo", "motion", "instance", "primitive", "material", "non_finite"}


class Workbench:
    """Holds one scene of a study on the device at a time, with the renderers that have been asked for."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.rendering_seconds = 0.0
        """Spent in the renderer, on any frame: warm-up, history and references too."""
        self.report: Callable[[str, float], None] | None = None
        """Hears how far the batch of a reference has come."""
        self._scene = -1
        self._stage: _restir.Stage | None = None
        self._renderers: dict[str | None, _restir.Renderer] = {}

    def hardware(self) -> dict[str, Any]:
        """Times can be compared only where this is the same."""
        device = self.study.scenes[0].job.device
        threads = self.study.threads or len(os.sched_getaffinity(0))
        return {"device": device.partition(":")[0], "processor": _restir.check_device(device), "threads": threads}

    def stage(self, scene: int) -> _restir.Stage:
        if scene != self._scene or self._stage is None:
            self._renderers, self._stage, entry = {}, None, self.study.scenes[scene]
            self._stage, self._scene = _restir.Stage(entry.scene, entry.job), scene
        return self._stage

    def reference_batch(self, scene: int, frame: int, seed: int, first: int, count: int) -> Image:
        """The mean of the frames from `first` on."""
        renderer = self._renderer(scene, None)
        renderer.reset(seed, first)
        self._timed(renderer.render, self.study.scenes[scene].times[frame], count, 0.0, self.report)
        if lost := json.loads(renderer.stats())["non_finite"]:
            raise RuntimeError(f"{lost} samples of the reference were not finite, so it cannot be trusted")
        return renderer.image()

    def calibrate(self, scene: int, methods: list[str]) -> dict[str, FrameCost]:
        """Times frames with warm reservoirs, as the scene goes back and forth between two instants."""
        entry = self.study.scenes[scene]
        for method in methods:
            self._start(scene, method, UNSCORED_SEED, 1)
        first: dict[str, list[float]] = {method: [] for method in methods}
        further: dict[str, list[float]] = {method: [] for method in methods}
        for turn in range(CALIBRATION_FRAMES):
            for method in in_turns(methods, turn):
                renderer = self._renderer(scene, method)
                _, new, same = (
                    self._render(renderer, instant, Budget(1, 0), anew=True)
                    for instant in (entry.job.time_of(-1), entry.times[0], entry.times[0])
                )
                first[method].append(new["render_seconds"])
                further[method].append(same["render_seconds"] - same["reconstruction_seconds"])
        return {name: FrameCost(statistics.median(first[name]), statistics.median(further[name])) for name in methods}

    def run(self, scene: int, method: str, seed: int, budget: Budget) -> bytes:
        """One method with one seed, packed for the store."""
        times, protocol = self.study.scenes[scene].times, self.study.protocol
        renderer = self._renderer(scene, method)
        facts: dict[str, Any] = {"started": time.time(), "frames": [], "curve": []}
        facts["history_seconds"] = self._start(scene, method, seed, budget.frames)
        images: dict[str, Image] = {}
        for frame, instant in enumerate(times):
            renderer.clear()
            stats: dict[str, Any] = {"frames": 0, "render_seconds": 0.0, "reconstruction_seconds": 0.0}
            for multiple in protocol.multiples if frame == len(times) - 1 else [1]:
                if more := _rest_of(budget.times(multiple), stats):
                    stats = self._render(renderer, instant, more)
                name = f"frame{frame}" if multiple == 1 else f"point{len(facts['curve'])}"
                images[name] = renderer.image()
                if multiple == 1:
                    facts["frames"].append(stats)
                if frame == len(times) - 1:
                    facts["curve"].append({"image": name} | {key: stats[key] for key in ("frames", "render_seconds")})
                    if multiple == 1 and seed == self.study.seeds[0]:
                        views = [view for view in renderer.aov_names() if view not in GENERAL_AOVS]
                        images |= {f"audit-{view}": renderer.aov(view) for view in views}
        return pack_run(facts, images)

    def _renderer(self, scene: int, method: str | None) -> _restir.Renderer:
        """A method's, warmed up; or with None the reference's."""
        stage, entry = self.stage(scene), self.study.scenes[scene]
        if method not in self._renderers:
            if method is None:
                assert entry.reference is not None
                renderer = _restir.Renderer(stage, entry.scene, entry.reference.job, False, None)
            else:
                renderer = _restir.Renderer(
                    stage, entry.scene, entry.methods[method], self.study.protocol.realtime, None
                )
                renderer.reset(UNSCORED_SEED, 0)
                for _ in range(WARM_UP_FRAMES):
                    self._render(renderer, entry.times[0], Budget(1, 0), anew=True)
            self._renderers[method] = renderer
        return self._renderers[method]

    def _start(self, scene: int, method: str, seed: int, frames: int) -> float:
        """Runs the history, and returns its seconds. `frames` is what a scored image will get."""
        entry, renderer, history = self.study.scenes[scene], self._renderer(scene, method), self.study.protocol.history
        renderer.reset(seed, 0)
        if entry.resolved_methods[method]["denoise"] == "temporal":
            # The filter remembers whole images, so those of the history must be like the scored one.
            steps = (entry.job.time_of(step) for step in range(-history, 0))
            return math.fsum(self._render(renderer, one, Budget(frames, 0), True)["render_seconds"] for one in steps)
        self._timed(renderer.warm, history, entry.resolved["start"], entry.resolved["fps"], None)
        return float(json.loads(renderer.stats())["history_seconds"])

    def _render(self, renderer: _restir.Renderer, instant: float, budget: Budget, anew: bool = False) -> dict[str, Any]:
        if anew:
            renderer.clear()
        self._timed(renderer.render, instant, *budget, None)
        return dict(json.loads(renderer.stats()))

    def _timed(self, work: Callable[..., None], *arguments: object) -> None:
        began = time.perf_counter()
        work(*arguments)
        self.rendering_seconds += time.perf_counter() - began


def in_turns(methods: list[str], turn: int) -> list[str]:
    """Each turn starts with another method, so that a drift in the machine's speed favours none."""
    return methods[turn % len(methods) :] + methods[: turn % len(methods)]


def _rest_of(goal: Budget, stats: dict[str, Any]) -> Budget | None:
    """What brings an image with these statistics nearest to the goal. None if it is there."""
    if stats["frames"] == 0:
        return goal
    if goal.frames:
        return Budget(goal.frames - stats["frames"], 0) if goal.frames > stats["frames"] else None
    left = goal.seconds - stats["render_seconds"]
    frame_seconds = (stats["render_seconds"] - stats["reconstruction_seconds"]) / stats["frames"]
    return Budget(0, left) if left > frame_seconds / 2 else None

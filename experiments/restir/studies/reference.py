"""What the methods are scored against: a file, or two independent halves that are rendered once and cached."""

import functools
import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import _restir
import numpy as np

from .._jobs import Image, to_value
from . import cache
from .executor import Executor
from .study import SceneEntry
from .workbench import Workbench

# Methods use the seeds from 1 up, and never reach these.
HALF_SEEDS = (0xFFFF_FFF0, 0xFFFF_FFF1)
# The same batches are summed in the same order wherever they were rendered, so a cluster gives the same bits.
BATCH_FRAMES = 128
SECONDS_BETWEEN_SAVES = 30
PROBE_PIXELS, PROBE_FRAMES = 4096, 4


@dataclass(frozen=True)
class Reference:
    image: Image
    halves: tuple[Image, Image] | None
    origin: dict[str, Any]
    """Its file's name, or its samples and its entry in the cache."""


class References:
    """Those of a scene's scored frames."""

    def __init__(self, entry: SceneEntry, index: int, cpu_stage: Callable[[], _restir.Stage]) -> None:
        assert entry.reference is not None
        self.source = entry.reference
        self._entry, self._index, self._cpu_stage = entry, index, cpu_stage
        inputs = cache.describe_inputs(self.source.resolved, entry.file_digests)
        self._cached = [
            cache.Entry(inputs, instant, functools.cache(functools.partial(self._probe, instant)))
            for instant in ([] if self.source.files else entry.times)
        ]
        for cached in self._cached:
            if not cached.path.exists():  # A read-only cache is fine, so long as it holds what is asked for.
                cached.check_writable()

    def obtain(self, spp: int, executor: Executor) -> list[Reference]:
        """With at least `spp` samples a pixel each."""
        if self.source.files:
            return [Reference(_restir.read_radiance(file), None, {"file": file.name}) for file in self.source.files]
        frames = (spp + 1) // 2
        present = [cached.load() for cached in self._cached]
        batches = [_batches(halves.frames if halves else 0, frames) for halves in present]
        tasks = [
            (self._index, frame, seed, *batch)
            for frame, own in enumerate(batches)
            for batch in own
            for seed in HALF_SEEDS
        ]
        label = f"{self._entry.name}: reference, {2 * frames} spp"
        images = executor.map(label, Workbench.reference_batch, tasks, timed=False)
        references = []
        for cached, own in zip(self._cached, batches, strict=True):
            halves = _extend(cached, present.pop(0), own, images)
            one, other = halves.means.astype(np.float32)
            origin = {key: self.source.resolved[key] for key in ("integrator", "settings")}
            origin |= {"spp": 2 * halves.frames, "cache_entry": cached.path.name}
            references.append(Reference((one + other) / 2, (one, other), origin))
        return references

    def _probe(self, instant: float) -> Image:
        width, height = self._entry.resolved["size"]
        scale = min(1, math.sqrt(PROBE_PIXELS / (width * height)))
        job = self.source.job.copy()
        job.apply(to_value({"size": [math.ceil(width * scale), math.ceil(height * scale)]}, "probe"), [])
        renderer = _restir.Renderer(self._cpu_stage(), self._entry.scene, job, False, None)
        renderer.render(instant, PROBE_FRAMES, 0.0, None)
        return renderer.image()


def _extend(
    entry: cache.Entry, halves: cache.Halves | None, batches: list[tuple[int, int]], images: Iterator[Image]
) -> cache.Halves:
    """Adds the batches' images. What it has so far is saved now and then, and however it ends."""
    saved, due = halves, time.monotonic() + SECONDS_BETWEEN_SAVES
    try:
        for first, count in batches:
            sums = np.array([next(images) for _ in HALF_SEEDS], np.float64)
            sums *= count / (first + count)
            if halves:
                sums += halves.means * (first / (first + count))
            halves = cache.Halves(sums, first + count)
            if time.monotonic() > due:
                entry.save(halves)
                saved, due = halves, time.monotonic() + SECONDS_BETWEEN_SAVES
    finally:
        if halves and halves is not saved:
            entry.save(halves)
    assert halves is not None
    return halves


def _batches(done: int, frames: int) -> list[tuple[int, int]]:
    """The first frame and the length of each batch that a half lacks."""
    ends = [done, *range((done // BATCH_FRAMES + 1) * BATCH_FRAMES, frames, BATCH_FRAMES), frames]
    return [(first, end - first) for first, end in itertools.pairwise(ends)] if done < frames else []

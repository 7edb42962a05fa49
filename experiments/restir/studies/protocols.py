"""How each method spends its time. Every method gets the same seeds, and they take turns."""

import json
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import _restir

from .._jobs import Image
from .study import Protocol, SceneEntry

# Warming up and calibrating use a seed that neither the scored runs nor the references do.
UNSCORED_SEED = 0xFFFF_FF00
CALIBRATION_FRAMES = 7


@dataclass(frozen=True)
class FrameCost:
    """Seconds for the first frame at a new scene time, and for each further frame at that time."""

    first: float
    further: float

    def frames_in(self, seconds: float) -> int:
        """The count that comes nearest. Rounding down would take up to half of a cheap baseline's time away."""
        return 1 + max(0, round((seconds - self.first) / self.further))


class Contest:
    """The methods on one scene, warmed up and given their budgets."""

    def __init__(self, entry: SceneEntry, stage: _restir.Stage, protocol: Protocol) -> None:
        self._entry, self._protocol = entry, protocol
        self._renderers = {
            name: _restir.Renderer(stage, entry.scene, job, protocol.realtime, None)
            for name, job in entry.methods.items()
        }
        for name, renderer in self._renderers.items():
            self._start(name, UNSCORED_SEED)
            renderer.render(entry.times[0], 1, 0.0, None)
        if protocol.realtime:
            costs = self._calibrate()
            self.seconds = protocol.seconds or max(cost.first for cost in costs.values())
            self._budgets = {name: (cost.frames_in(self.seconds), 0.0) for name, cost in costs.items()}
        else:
            assert protocol.seconds is not None
            self.seconds = protocol.seconds
            self._budgets = dict.fromkeys(self._renderers, (0, self.seconds))

    def order(self, turn: int) -> list[str]:
        """Each turn starts with another method, so that a drift in the machine's speed favours none."""
        names = list(self._renderers)
        return names[turn % len(names) :] + names[: turn % len(names)]

    def run(self, method: str, seed: int) -> Iterator[tuple[Image, dict[str, Any]]]:
        """The image and the statistics of each scored frame."""
        renderer = self._renderers[method]
        self._start(method, seed)
        for time in self._entry.times:
            renderer.render(time, *self._budgets[method], None)
            yield renderer.image(), json.loads(renderer.stats())
            renderer.clear()

    def _start(self, method: str, seed: int) -> None:
        self._renderers[method].reset(seed, 0)
        if self._protocol.history:
            start, fps = self._entry.resolved["start"], self._entry.resolved["fps"]
            self._renderers[method].warm(self._protocol.history, start, fps, None)

    def _calibrate(self) -> dict[str, FrameCost]:
        """Times frames with warm reservoirs, as the scene goes back and forth between two instants."""

        def seconds_of_frame(renderer: _restir.Renderer, time: float) -> float:
            renderer.clear()
            renderer.render(time, 1, 0.0, None)
            return float(json.loads(renderer.stats())["render_seconds"])

        before, scored = self._entry.job.time_of(-1), self._entry.times[0]
        first: dict[str, list[float]] = {name: [] for name in self._renderers}
        further: dict[str, list[float]] = {name: [] for name in self._renderers}
        for turn in range(CALIBRATION_FRAMES):
            for name in self.order(turn):
                renderer = self._renderers[name]
                seconds_of_frame(renderer, before)
                first[name].append(seconds_of_frame(renderer, scored))
                further[name].append(seconds_of_frame(renderer, scored))
        return {name: FrameCost(statistics.median(first[name]), statistics.median(further[name])) for name in first}

"""Time to equal `relmse`, between a peer in its best configuration and our integrators."""

import math
import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import restir

type Image = NDArray[np.float32]
# From samples a pixel and a seed to an image, and the seconds that it took without loading or compiling.
type Render = Callable[[int, int], tuple[Image, float]]

RUNS, MOST_RUNS, PILOT_RUNS = 16, 64, 4
WANTED_DOUBT = 0.1
PILOT_SEED = 1000


@dataclass(frozen=True)
class Score:
    spp: int
    seconds: float
    relmse: float
    mape: float
    runs: int
    doubt: float
    """The standard error of `relmse`, as a share of it."""
    converged: Image

    def seconds_to(self, relmse: float) -> float:
        """It is measured as near that error as whole frames allow, and the rest follows 1 / time."""
        return self.seconds * self.relmse / relmse

    def cost_by_mape(self) -> float:
        """A few very bright samples cannot set this, as they can `relmse`."""
        return self.mape**2 * self.seconds


def score(spp: int, runs: list[tuple[Image, float]]) -> Score:
    """Each run's converged image is the mean of the renderer's other runs. That mean's own noise is taken out."""
    images = [image.reshape(len(image), -1, 3) for image, _ in runs]
    total, others = np.sum(images, axis=0, dtype=np.float64), len(runs) - 1
    errors = [restir.metrics(image, ((total - image) / others).astype(np.float32)) for image in images]
    relmse, mape = (statistics.fmean(error[name] for error in errors) for name in ("relmse", "mape"))
    seconds = statistics.median(seconds for _, seconds in runs)
    doubt = statistics.stdev(error["relmse"] for error in errors) / math.sqrt(len(runs)) / relmse if relmse else 0
    converged = (total / len(runs)).astype(np.float32)
    return Score(spp, seconds, relmse * others / len(runs), mape, len(runs), doubt, converged)


def nearest_power(base: int, value: float, least: int = 1) -> int:
    return max(int(base ** round(math.log(max(value, 1), base))), least)


def ours(renderer: restir.Renderer) -> Render:
    def render(spp: int, seed: int) -> tuple[Image, float]:
        renderer.reset(seed)
        renderer.step(frames=spp)
        return np.asarray(renderer.image), renderer.stats["render_seconds"]

    return render


def interleaved(renders: Mapping[str, Render], counts: Mapping[str, int], seeds: range) -> Iterator[dict[str, Score]]:
    """The scores so far, after every `RUNS` seeds and after the last."""
    runs = []
    for seed in seeds:
        runs.append({name: render(counts[name], seed) for name, render in renders.items()})
        if len(runs) % RUNS == 0 or seed == seeds[-1]:
            yield {name: score(counts[name], [run[name] for run in runs]) for name in renders}


def pilots(renders: Mapping[str, Render], counts: Mapping[str, int]) -> dict[str, Score]:
    return next(interleaved(renders, counts, range(PILOT_SEED, PILOT_SEED + PILOT_RUNS)))


def race(peers: Mapping[str, Render], own: Mapping[str, Render], seconds: float) -> tuple[str, Score, dict[str, Score]]:
    """The peer's best configuration, its score after about `seconds`, and ours at about the same error."""
    first = next(iter(peers.values()))
    first(4, PILOT_SEED)
    # Stratified samplers do best at powers of 4.
    spp = nearest_power(4, seconds * 16 / first(16, PILOT_SEED)[1], least=16)
    trials = pilots(peers, dict.fromkeys(peers, spp))
    best = min(trials, key=lambda name: trials[name].cost_by_mape())
    goal = trials[best]

    # Ours get from a quarter to twice the peer's time. With less, they would miss rare samples that it meets.
    least = {name: nearest_power(2, goal.seconds / 4 / render(1, PILOT_SEED)[1]) for name, render in own.items()}

    def frames_for(name: str, found: Score, relmse: float) -> int:
        return nearest_power(2, min(found.spp * found.relmse / relmse, 8 * least[name]), least[name])

    counts = {best: spp} | {name: frames_for(name, found, goal.relmse) for name, found in pilots(own, least).items()}
    renders = {best: peers[best], **own}
    stages = interleaved(renders, counts, range(MOST_RUNS))
    scores = next(stages)
    # A pilot can meet or miss a very bright sample. If that left one of ours far from the peer's error, all run again.
    nearer = {name: frames_for(name, scores[name], scores[best].relmse) for name in own}
    if any(max(nearer[name] / counts[name], counts[name] / nearer[name]) > 2 for name in own):
        stages = interleaved(renders, counts | nearer, range(RUNS, RUNS + MOST_RUNS))
        scores = next(stages)
    while any(one.doubt > WANTED_DOUBT and one.runs < MOST_RUNS for one in scores.values()):
        scores = next(stages)
    return best, scores.pop(best), scores

"""Has the methods rendered on one scene, as far as the store lacks them. They get the same seeds, and take turns."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import _restir

from .._jobs import Image
from .cache import describe_inputs
from .executor import Executor
from .methods import ExternalImages
from .protocols import Budget, FrameCost
from .store import RunStore, StoredRun, pack_run
from .study import Study
from .workbench import Workbench, in_turns


@dataclass(frozen=True)
class ExternalRun:
    """Another renderer's run, in the form of one of ours."""

    source: ExternalImages
    number: int
    reused = False

    @property
    def facts(self) -> dict[str, Any]:
        stats = {"render_seconds": self.source.seconds, "frames": self.source.spp, "biased": self.source.biased}
        count = len(self.source.files[self.number])
        frames: list[dict[str, Any]] = [stats | {"rays": None, "non_finite": 0, "passes": {}}] * count
        curve = [stats | {"image": f"frame{count - 1}"}]
        return {"frames": frames, "curve": curve, "images": [], "history_seconds": 0, "started": None}

    def image(self, name: str) -> Image:
        return _restir.read_radiance(self.source.files[self.number][int(name.removeprefix("frame"))])


type Run = StoredRun | ExternalRun


def hold_contest(
    study: Study, index: int, executor: Executor, store: RunStore
) -> tuple[dict[str, list[Run]], float | None]:
    """Each method's runs by seed, and the budget in seconds if there is one."""
    entry, protocol = study.scenes[index], study.protocol
    methods = list(entry.methods)
    shared = [executor.hardware(), entry.times, entry.resolved["fps"], protocol.type, protocol.history]
    inputs = [describe_inputs(entry.resolved_methods[name], entry.file_digests) for name in methods]
    # Names are no part of a key, so renaming renders nothing. Two methods that are the same still get a run each.
    keys = {name: [*shared, inputs[i], inputs[:i].count(inputs[i])] for i, name in enumerate(methods)}

    seconds = protocol.seconds
    budgets = dict.fromkeys(methods, Budget(protocol.spp or 0, seconds or 0))
    if protocol.calibrates:
        found = {name: store.find(keys[name]) for name in methods}
        costs = {name: FrameCost(**run.facts["cost"]) for name, run in found.items() if run}
        if missing := [name for name in methods if name not in costs]:
            [measured] = executor.map(f"{entry.name}: calibrating", Workbench.calibrate, [(index, missing)], timed=True)
            for name in missing:
                store.keep(keys[name], pack_run({"cost": dataclasses.asdict(measured[name])}, {}))
            costs |= measured
        seconds = seconds or max(cost.first for cost in costs.values())
        budgets = {name: Budget(cost.frames_in(seconds), 0) for name, cost in costs.items()}

    def key(name: str, seed: int) -> object:
        return [keys[name], budgets[name], protocol.points, seed]

    order = [(name, seed) for turn, seed in enumerate(study.seeds) for name in in_turns(methods, turn)]
    runs = {pair: run for pair in order if (run := store.find(key(*pair)))}
    lacking = [pair for pair in order if pair not in runs]
    tasks = [(index, name, seed, budgets[name]) for name, seed in lacking]
    for pair, packed in zip(
        lacking, executor.map(f"{entry.name}: methods", Workbench.run, tasks, timed=True), strict=True
    ):
        runs[pair] = store.keep(key(*pair), packed)

    by_method: dict[str, list[Run]] = {name: [runs[name, seed] for seed in study.seeds] for name in methods}
    for name, images in entry.external.items():
        by_method[name] = [ExternalRun(images, number) for number in range(len(images.files))]
    return {name: by_method[name] for name in study.methods}, seconds

"""Turns the runs on one scene into results."""

import math
import statistics
from collections.abc import Callable

import numpy as np

from .._jobs import Image, tell
from .._progress import Progress
from .._statistics import mean_interval
from ..arrays import bin_width
from .bias import BiasMeter
from .contest import Run
from .executor import Executor
from .reference import References
from .regions import WHOLE_IMAGE, Mask
from .results import Results
from .scoring import Judge, Verdict, noise_floor
from .study import Study
from .summary import RESOLVING_SHARE, Record, convergence, seed_means, summarise, time_to_reach

BUDGET_TOLERANCE = 0.1
FEWEST_REFERENCE_SPP = 64
# A step of the reference's growth aims a little past its goal, and no further than a noisy estimate can be trusted.
GROWTH_MARGIN, MOST_GROWTH = 1.15, 8
REUSE_PASSES = ("temporal", "spatial", "sweeps", "gaps", "bins", "manifold_shift")


class Evaluation:
    def __init__(self, study: Study, index: int, runs: dict[str, list[Run]], results: Results) -> None:
        self._study, self._entry, self._index = study, study.scenes[index], index
        self._runs, self._results = runs, results

    def against_reference(
        self, references: References, masks: list[dict[str, Mask]], executor: Executor, progress: Progress
    ) -> tuple[list[Record], Record]:
        """The rows, and the record of the reference."""
        judges = self._judges(references, masks, executor)
        floor = noise_floor(judges)
        reference = judges[-1].reference.origin | {
            "noise": floor,
            "grown": references.source.spp is None and bool(floor),
        }
        reference |= self._keep_frames("reference", lambda frame: judges[frame].reference.image)

        rows: dict[str, Record] = {}
        scored, extras = {}, {}
        for number, method in enumerate(self._runs):
            progress(f"{self._entry.name}: scoring", number / len(self._runs))
            rows[method] = self._row(method)
            scored[method], extras[method] = self._score(method, judges, rows[method])
            self._results.runs.extend(scored[method])

        baseline = self._study.baseline
        for method, row in rows.items():
            regions = {}
            for region, extra in extras[method].items():
                ours, theirs = ([run for run in scored[one] if run["region"] == region] for one in (method, baseline))
                regions[region] = summarise(ours, theirs, floor[region] if floor else None) | extra
                curve = extras[baseline][region]["convergence"]
                regions[region]["equal_error"] = self._equal_error(ours, curve, not rows[baseline]["biased"])
            row.update(regions.pop(WHOLE_IMAGE), regions=regions)
        return list(rows.values()), reference

    def profile(self) -> list[Record]:
        """Rows of times, and of how far each image is from the baseline's with the same seed."""
        rows: dict[str, Record] = {}
        for method, runs in self._runs.items():
            records = []
            for seed, (run, base) in enumerate(zip(runs, self._runs[self._study.baseline], strict=True), 1):
                for frame, stats in enumerate(run.facts["frames"]):
                    ours, theirs = (one.image(f"frame{frame}") for one in (run, base))
                    distance, size = (float(np.abs(one).sum(dtype=np.float64)) for one in (ours - theirs, theirs))
                    record = self._record(method, seed, frame, run) | {"region": WHOLE_IMAGE}
                    record["l1_difference"] = distance / size if size else None
                    record["reuse_seconds"] = sum(
                        t for name, t in stats["passes"].items() if name.startswith(REUSE_PASSES)
                    )
                    records.append(record)
            self._results.runs.extend(records)
            rows[method] = self._row(method) | {"regions": {}}
            for key in ("reuse_seconds", "l1_difference"):
                rows[method][key] = statistics.fmean(values) if (values := seed_means(records, key)) else None
        base_row = rows[self._study.baseline]
        for row in rows.values():
            row["ratios"] = {
                key: base_row[key] / row[key] if row[key] else None for key in ("seconds", "reuse_seconds")
            }
        return list(rows.values())

    def _judges(self, references: References, masks: list[dict[str, Mask]], executor: Executor) -> list[Judge]:
        """Unless its size is given, the reference grows until it resolves every method in every region."""
        source = references.source
        most_frames = max(stats["frames"] or 0 for runs in self._runs.values() for stats in runs[0].facts["frames"])
        spp = source.spp or min(source.max_spp, max(FEWEST_REFERENCE_SPP, 2 ** math.ceil(math.log2(8 * most_frames))))
        width = bin_width(source.resolved["settings"])
        while True:
            pairs = zip(references.obtain(spp, executor), masks, strict=True)
            judges = [Judge(reference, mask, self._entry.job, width) for reference, mask in pairs]
            if source.spp or source.files or (growth := self._growth(judges)) == 1:
                return judges
            spp = min(judge.reference.origin["spp"] for judge in judges)
            if spp >= source.max_spp:
                tell([f"note: {self._entry.name}: the reference stopped at its 'max_spp', and is still too noisy"])
                return judges
            spp = min(source.max_spp, FEWEST_REFERENCE_SPP * math.ceil(spp * growth / FEWEST_REFERENCE_SPP))

    def _growth(self, judges: list[Judge]) -> float:
        """The factor by which the reference should grow; 1 if it is good enough."""

        def mean_errors(images: list[tuple[Judge, Image]]) -> list[float]:
            errors = [judge.errors(image) for judge, image in images]
            return [statistics.fmean(one[region][self._study.metric] for one in errors) for region in errors[0]]

        floor = mean_errors([(judge, judge.reference.halves[0]) for judge in judges if judge.reference.halves])
        errors = [
            np.mean([mean_errors([(one, run.image(f"frame{n}")) for n, one in enumerate(judges)]) for run in runs], 0)
            for runs in self._runs.values()
        ]
        growth = 1.0
        for noise, best in zip(floor, np.min(errors, axis=0), strict=True):
            if 0 < noise < math.inf and noise >= RESOLVING_SHARE * best:
                # The method's error holds the reference's, and will lose it.
                needed = noise * (1 / RESOLVING_SHARE - 1) / max(best - noise, 1e-3 * noise)
                growth = max(growth, min(GROWTH_MARGIN * needed, MOST_GROWTH))
        return growth

    def _record(self, method: str, seed: int, frame: int, run: Run) -> Record:
        stats = run.facts["frames"][frame]
        record = {"scene": self._entry.name, "method": method, "seed": seed, "frame": frame}
        record |= {"seconds": stats["render_seconds"], "started": run.facts["started"], "reused": run.reused}
        record |= {key: stats.get(key) for key in ("processor", "threads")}
        return record | {key: stats[key] for key in ("frames", "biased", "rays", "non_finite", "passes")}

    def _row(self, method: str) -> Record:
        """All that needs no reference."""
        runs, declared = self._runs[method], self._study.methods[method]
        by_seed = [run.facts["frames"] for run in runs]
        frames = [stats for own in by_seed for stats in own]
        seconds = [statistics.fmean(stats["render_seconds"] for stats in own) for own in by_seed]
        resolved = self._entry.resolved_methods.get(method, {})
        row: Record = {"scene": self._entry.name, "method": method, "biased": frames[0]["biased"]}
        row |= {key: resolved.get(key) for key in ("integrator", "settings", "denoise", "upscale")}
        row |= {"external": declared.external, "seeds": len(runs), "reused_runs": sum(run.reused for run in runs)}
        row["sweep"] = {"of": declared.family, "values": declared.variant} if declared.variant else None
        row |= {
            "seconds": statistics.fmean(seconds),
            "seconds_interval": None if declared.external else mean_interval(seconds),
        }
        row["frames"] = frames[0]["frames"] and statistics.mean(stats["frames"] for stats in frames)
        row["history_seconds"] = statistics.fmean(run.facts["history_seconds"] for run in runs)
        row["non_finite"] = sum(stats["non_finite"] for stats in frames)
        names = dict.fromkeys(name for stats in frames for name in stats["passes"])
        row["passes"] = {name: statistics.fmean(stats["passes"].get(name, 0) for stats in frames) for name in names}
        row["counters"] = by_seed[0][-1].get("counters", {})

        owner = self._owner(method)
        row |= self._keep_frames(owner, lambda frame: runs[0].image(f"frame{frame}"))
        views = [name for name in runs[0].facts["images"] if name.startswith("audit-")]
        row["audit"] = {
            name.removeprefix("audit-"): self._keep(f"{owner}-{name}.npy", runs[0].image(name)) for name in views
        }
        return row

    def _score(self, method: str, judges: list[Judge], row: Record) -> tuple[list[Record], dict[str, Record]]:
        """The records of its runs, and by region what only all of them together tell. It adds its maps to `row`."""
        records, curves, meter = [], [], BiasMeter(judges[-1])
        for seed, run in enumerate(self._runs[method], 1):
            verdict: Verdict | None = None
            for frame, judge in enumerate(judges):
                image = run.image(f"frame{frame}")
                verdict = judge.judge(image, verdict)
                facts = self._record(method, seed, frame, run)
                for region, scores in verdict.scores.items():
                    efficiency = {"mse_time": (scores["mse"] or 0) * facts["seconds"]}
                    records.append(facts | {"region": region} | scores | efficiency)
            assert verdict is not None
            meter.add(image, verdict)
            scored = f"frame{len(judges) - 1}"
            curves.append(
                [
                    point
                    | {
                        "errors": verdict.scores
                        if point["image"] == scored
                        else judges[-1].errors(run.image(point["image"]))
                    }
                    for point in run.facts["curve"]
                ]
            )
            if seed == 1:
                row["flip_map"] = self._keep(f"{self._owner(method)}-flip.npy", verdict.flip)
        row["z_map"] = self._keep(f"{self._owner(method)}-z.npy", meter.z_map())
        extras = meter.summary()
        for region, extra in extras.items():
            extra["convergence"] = convergence(curves, region, self._study.metric)
        return records, extras

    def _equal_error(self, runs: list[Record], curve: list[Record], unbiased: bool) -> Record | None:
        """How long the baseline takes to match these runs, in the last scored frame, where its curve was measured."""
        last = [run for run in runs if run["frame"] == len(self._entry.times) - 1]
        errors = seed_means(last, self._study.metric)
        found = time_to_reach(curve, statistics.fmean(errors), unbiased) if errors else None
        return found and found | {"speedup": found["seconds"] / statistics.fmean(seed_means(last, "seconds"))}

    def _owner(self, method: str) -> str:
        """Files are numbered, since users' names need not be valid in a path."""
        return f"method{list(self._runs).index(method)}"

    def _keep(self, name: str, image: Image | None) -> str | None:
        if image is None:
            return None
        name = f"images/scene{self._index}-{name}"
        self._results.images[name] = image
        return name

    def _keep_frames(self, owner: str, image_of: Callable[[int], Image]) -> Record:
        """The last scored frame under "image", and all of them under "sequence"."""
        last = len(self._entry.times) - 1
        names = [
            self._keep(f"{owner}.exr" if frame == last else f"{owner}.{frame:04}.exr", image_of(frame))
            for frame in range(last + 1)
        ]
        return {"image": names[-1], "sequence": names}


def off_budget(row: Record, seconds: float | None) -> bool:
    return seconds is not None and bool(abs(row["seconds"] / seconds - 1) > BUDGET_TOLERANCE)

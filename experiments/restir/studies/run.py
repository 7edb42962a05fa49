"""Runs a study: references first, then the methods in turns."""

import functools
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import _restir

from .._jobs import Image, PathLike, tell
from .protocols import Contest
from .regions import Mask
from .report import report_files, write_report
from .results import FORMAT, Results, image_name, summarise
from .scoring import Judge, has_flip
from .study import SceneEntry, Study, read_study

type Progress = Callable[[str, float], None]

BUDGET_TOLERANCE = 0.1


def _region_masks(entry: SceneEntry) -> list[dict[str, Mask]]:
    """For each scored frame. Regions by material follow the camera, so they take a look at the scene."""

    @functools.cache
    def renderer() -> _restir.Renderer:
        stage = _restir.Stage(entry.scene, entry.job)
        return _restir.Renderer(stage, entry.scene, entry.reference.job, False, None)

    @functools.lru_cache(maxsize=1)
    def material_ids(time: float) -> Image:
        renderer().render(time, 1, 0.0, None)
        return renderer().aov("material")[..., 0]

    return [
        {region.name: region.mask(functools.partial(material_ids, time)) for region in entry.regions}
        for time in entry.times
    ]


def _check_folder(folder: Path, study: Study) -> None:
    """Checks all that the study will write, and leaves nothing behind."""
    names = report_files([len(entry.methods) for entry in study.scenes])
    _restir.check_outputs([folder / name for name in names if (folder / name).parent.is_dir()], study.inputs)
    for needed in {(folder / name).parent for name in names}:
        if missing := [path for path in (needed, *needed.parents) if not path.is_dir()]:
            if missing[-1].exists():
                raise _restir.InputError(f"{missing[-1]}: cannot write: it is not a folder")
            _restir.check_outputs([missing[-1]], [])


def _run_scene(study: Study, index: int, masks: list[dict[str, Mask]], progress: Progress, results: Results) -> None:
    entry = study.scenes[index]
    stage = _restir.Stage(entry.scene, entry.job)

    def reference_progress(frame: int, share: float) -> None:
        progress(f"{entry.name}: reference", (frame + share) / len(masks))

    references = [
        entry.reference.obtain(stage, entry.scene, frame, functools.partial(reference_progress, frame))
        for frame in range(len(masks))
    ]
    judges = [Judge(reference, mask, entry.job) for reference, mask in zip(references, masks, strict=True)]
    results.images[image_name(index, None)] = references[-1].image

    progress(f"{entry.name}: warming up", 0)
    contest = Contest(entry, stage, study.protocol)
    methods = list(entry.methods)
    runs: list[dict[str, Any]] = []
    seeds = study.protocol.seeds
    for done, seed in enumerate(seeds):
        for turn, method in enumerate(contest.order(done)):
            progress(f"{entry.name}: methods", (done + turn / len(methods)) / len(seeds))
            for frame, (image, stats) in enumerate(contest.run(method, seed)):
                if done == 0:
                    results.images[image_name(index, methods.index(method))] = image
                facts = {"scene": entry.name, "method": method, "seed": seed, "frame": frame}
                facts |= {"seconds": stats["render_seconds"]}
                facts |= {key: stats[key] for key in ("frames", "biased", "rays", "non_finite", "passes")}
                runs += [facts | {"region": region} | scores for region, scores in judges[frame].score(image).items()]
                results.data |= {key: stats[key] for key in ("device", "processor", "threads")}

    described = json.loads(entry.scene.describe())
    results.data["scenes"].append(
        {
            "name": entry.name,
            "job": entry.resolved,
            "budget_seconds": contest.seconds,
            "notes": described["notes"] + entry.notes,
            "approximations": described["approximations"],
            "regions": {name: int(mask.sum()) for name, mask in masks[-1].items()},
            "reference": references[-1].origin | {"noise": judges[-1].noise(), "image": image_name(index, None)},
        }
    )
    for number, (method, job) in enumerate(entry.methods.items()):
        resolved = json.loads(job.resolved(entry.scene, study.protocol.realtime))
        row = summarise(runs, method, study.baseline)
        row |= {key: resolved[key] for key in ("integrator", "settings")} | {"image": image_name(index, number)}
        row["off_budget"] = abs(row["seconds"] / contest.seconds - 1) > BUDGET_TOLERANCE
        results.rows.append(row)
    results.runs.extend(sorted(runs, key=lambda run: methods.index(run["method"])))


def compare(
    study: PathLike | Mapping[str, Any],
    output: PathLike | None = None,
    *,
    device: str | None = None,
    threads: int | None = None,
    quiet: bool = False,
) -> Results:
    """Runs an equal-time study, from a file or a mapping. With `output`, writes its results and report there."""
    overrides = {key: value for key, value in (("device", device), ("threads", threads)) if value is not None}
    plan = read_study(study, overrides)
    if output is not None:
        _check_folder(Path(output), plan)
    masks = [_region_masks(entry) for entry in plan.scenes]
    for entry in plan.scenes:
        remarks = json.loads(entry.scene.remarks()) + [f"note: {note}" for note in entry.notes]
        tell(f"{entry.name}: {remark}" for remark in remarks)
    if not has_flip():
        tell(["note: the package flip-evaluator is not installed, so `flip` is left empty"])

    protocol = {"type": "realtime" if plan.protocol.realtime else "offline"}
    results = Results(
        {"format": FORMAT, "version": _restir.version, "title": plan.title, "seeds": len(plan.protocol.seeds)}
        | {"protocol": protocol | {"seconds": plan.protocol.seconds, "history": plan.protocol.history}}
        | {"baseline": plan.baseline, "scenes": [], "rows": [], "runs": []},
        {},
    )
    bar = _restir.ProgressBar()
    try:
        for index, scene_masks in enumerate(masks):
            _run_scene(plan, index, scene_masks, (lambda _task, _share: None) if quiet else bar.update, results)
    finally:
        bar.clear()
    if lost := sum(row["non_finite"] for row in results.rows):
        tell([f"warning: {lost} samples were not finite"])
    if output is not None:
        results.save(output)
        write_report(results, output)
    return results

"""Runs a study, scene by scene: the methods in turns, then the reference, then the scores."""

import contextlib
import functools
import json
import re
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import _restir

from .._build import BUILD, commit
from .._jobs import Image, PathLike, make_job, tell
from .._progress import Progress, progress_bar
from . import cluster
from .contest import hold_contest
from .evaluation import Evaluation, off_budget
from .executor import Executor, LocalExecutor
from .reference import References
from .regions import Mask
from .report import REPORT_FILES, write_report
from .results import FORMAT, Results
from .scoring import has_flip
from .store import RunStore
from .study import SceneEntry, Study, read_study
from .workbench import Workbench

FOLDERS = ["images", "figures", "runs"]


def _region_masks(entry: SceneEntry, cpu_stage: Callable[[], _restir.Stage]) -> list[dict[str, Mask]]:
    """For each scored frame. Regions by material follow the camera, so they take a look at the scene."""

    @functools.cache
    def renderer() -> _restir.Renderer:
        job = make_job(None, {"size": entry.resolved["size"], "max_bounces": 0}, "regions")
        return _restir.Renderer(cpu_stage(), entry.scene, job, False, None)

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
    files = [folder / name for name in ("results.json", *REPORT_FILES)] if folder.is_dir() else []
    for own in (folder / name for name in FOLDERS):
        if missing := [path for path in (own, *own.parents) if not path.is_dir()]:
            if missing[-1].exists():
                raise _restir.InputError(f"{missing[-1]}: cannot write: it is not a folder")
            _restir.check_outputs([missing[-1]], [])
        else:
            files += {own / "scene0-", *(file for file in own.iterdir() if re.match(r"scene\d+-", file.name))}
    _restir.check_outputs(files, study.inputs)


class _Comparison:
    """Making one ends the checks of a study."""

    def __init__(self, study: Study, is_local: bool) -> None:
        self._study = study
        self.workbench = Workbench(study)
        # Masks and probes are made here, where there may be no GPU.
        shares_stage = is_local and study.scenes[0].job.device == "cpu"
        cpu_stage = self.workbench.stage if shares_stage else functools.lru_cache(maxsize=1)(self._stage_on_cpu)
        stages = [functools.partial(cpu_stage, index) for index in range(len(study.scenes))]
        self._masks = [_region_masks(entry, stage) for entry, stage in zip(study.scenes, stages, strict=True)]
        self._references = [
            References(entry, index, stages[index]) if entry.reference else None
            for index, entry in enumerate(study.scenes)
        ]

    def _stage_on_cpu(self, index: int) -> _restir.Stage:
        return _restir.Stage(self._study.scenes[index].scene, _restir.Job())

    def run(self, executor: Executor, store: RunStore, progress: Progress) -> Results:
        study = self._study
        protocol = {key: getattr(study.protocol, key) for key in ("type", "seconds", "spp", "history")}
        results = Results(
            {"format": FORMAT, "version": _restir.version, "commit": commit(), "build": BUILD}
            | {"title": study.title, "seeds": len(study.seeds), "protocol": protocol | {"history_charged": False}}
            | {"baseline": study.baseline, "metric": study.metric, "figure": study.figure}
            | {"scenes": [], "rows": [], "runs": []},
            {},
        )
        for index, entry in enumerate(study.scenes):
            runs, seconds = hold_contest(study, index, executor, store)
            stats = runs[next(iter(entry.methods))][0].facts["frames"][0]
            results.data |= {key: stats[key] for key in ("device", "processor", "threads")}
            evaluation, masks = Evaluation(study, index, runs, results), self._masks[index]
            if references := self._references[index]:
                rows, reference = evaluation.against_reference(references, masks, executor, progress)
            else:
                rows, reference = evaluation.profile(), None
            results.rows.extend(row | {"off_budget": off_budget(row, seconds)} for row in rows)
            described = json.loads(entry.scene.describe())
            results.data["scenes"].append(
                {
                    "name": entry.name,
                    "job": entry.resolved,
                    "budget_seconds": seconds,
                    "notes": described["notes"] + entry.notes,
                    "approximations": described["approximations"],
                    "regions": {name: int(mask.sum()) for name, mask in masks[-1].items()},
                    "reference": reference,
                }
            )
        results.data["rendering_seconds"] = executor.rendering_seconds
        return results


def compare(
    study: PathLike | Mapping[str, Any],
    output: PathLike | None = None,
    *,
    device: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    quiet: bool = False,
) -> Results:
    """Runs a study, from a file, a mapping or the name of a bundled one.

    With `output`, it writes the results and the report there, and keeps each run: the same call then renders only what
    is missing, unless `fresh` is set. `scheduler` is the address of a Dask scheduler whose workers do the rendering.
    """
    overrides = {key: value for key, value in (("device", device), ("threads", threads)) if value is not None}
    plan = read_study(study, overrides, needs_device=scheduler is None)
    if output is not None:
        _check_folder(Path(output), plan)
    comparison = _Comparison(plan, scheduler is None)
    with contextlib.ExitStack() as stack:
        progress = stack.enter_context(progress_bar(quiet))
        executor: Executor = LocalExecutor(comparison.workbench, progress)
        if scheduler is not None:
            executor = stack.enter_context(cluster.connect(scheduler, plan, progress))
        for entry in plan.scenes:
            remarks = json.loads(entry.scene.remarks()) + [f"note: {note}" for note in entry.notes]
            tell(f"{entry.name}: {remark}" for remark in remarks)
        if not has_flip():
            tell(["note: the package flip-evaluator is not installed, so `flip` is left empty"])
        folder = stack.enter_context(tempfile.TemporaryDirectory()) if output is None else output
        store = RunStore(Path(folder) / "runs", fresh)
        results = comparison.run(executor, store, progress)
        store.drop_other_builds()
    if lost := sum(row["non_finite"] for row in results.rows):
        tell([f"warning: {lost} samples were not finite"])
    if output is not None:
        with ThreadPoolExecutor(1) as beside:  # Drawing keeps only one core busy.
            saved = beside.submit(results.save, output)
            write_report(results, output)
        saved.result()
    return results

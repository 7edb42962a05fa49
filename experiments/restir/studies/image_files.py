"""Image files that a study takes in, and whether they show what its scene does."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import _restir
import numpy as np
from _restir import Value

from .._build import file_digest
from .._jobs import make_job

# Settings that choose which light is measured, and not how.
SENSOR_SETTINGS: tuple[str, ...] = ("gate.center", "gate.width", "gate.kernel", "direct_term")
SENSOR_SETTINGS += ("histogram.start", "histogram.end", "histogram.bins", "histogram.filter")


class Origin(NamedTuple):
    """What an EXR of ours says of itself."""

    seed: int | None
    biased: bool


def integrand_of(resolved: dict[str, Any]) -> dict[str, Any]:
    """What a resolved job's integrator converges to on a given scene. Only equals can be compared."""
    job = make_job(None, {key: resolved[key] for key in ("integrator", "settings")}, "integrand")
    kind = job.integrand(False)[0]
    bounces = min(resolved["max_bounces"], 1) if kind == "direct" else resolved["max_bounces"]
    sensor = {key: value for key, value in resolved["settings"].items() if key.startswith(SENSOR_SETTINGS)}
    return {"max_bounces": bounces, "integrand": "all" if kind == "direct" else kind} | sensor


def first_difference(ours: dict[str, Any], theirs: dict[str, Any]) -> tuple[str, str, str] | None:
    """A key whose values differ, with each as short text."""
    for key in dict.fromkeys([*ours, *theirs]):
        if ours.get(key) != theirs.get(key):
            return key, str(ours.get(key))[:80], str(theirs.get(key))[:80]
    return None


def frame_files(place: Value, resolved: dict[str, Any]) -> list[Path]:
    """The file of each scored frame."""
    if "frames" not in resolved:
        return [place.path()]
    files = [_restir.numbered(place.path(), number) for number in range(resolved["frames"])]
    if len(set(files)) < len(files):
        place.fail("several frames are scored, so the name needs #### for the frame's number")
    return files


def _same_scene(ours: object, theirs: object) -> bool:
    """A file that was rendered elsewhere names a scene that is not here, and only the name can be compared."""
    if not (isinstance(ours, str) and isinstance(theirs, str)):
        return ours == theirs or type(ours) is not type(theirs)
    if Path(theirs).is_file():
        return file_digest(Path(ours)) == file_digest(Path(theirs))
    return Path(ours).name == Path(theirs).name


def check_image_file(place: Value, file: Path, resolved: dict[str, Any]) -> Origin:
    """An EXR of ours says what it shows, and that must be the same. Of other files only the size can be checked."""
    image = _restir.read_radiance(file)
    width, height = resolved["size"]
    bins = resolved["settings"].get("histogram.bins")
    if image.shape != (height, width, *([bins] if bins else []), 3):
        found = "x".join(map(str, (image.shape[1], image.shape[0], *image.shape[2:])))
        place.fail(f"{file} is {found}, and the scene is {width}x{height}{f'x{bins}' if bins else ''}x3")
    if not np.isfinite(image).all():
        place.fail(f"{file} has pixels that are not finite")
    if not (header := _restir.read_job_header(file)):
        return Origin(None, False)
    theirs = json.loads(header)
    keys = ["filter", "keep_lights", "lights", "camera", "defines"]
    if "frames" in resolved:
        keys += ["start", "fps"]
    elif "frames" not in theirs:  # The header of one image from a sequence does not say which it is.
        keys += ["start"]
    shows = [integrand_of(job) | {key: job.get(key) for key in keys} for job in (theirs, resolved)]
    if difference := first_difference(*shows):
        place.fail("{} was rendered with {} {}, and the scene has {}".format(file, *difference))
    if not _same_scene(resolved["scene"], theirs.get("scene")):
        place.fail(f"{file} was rendered from another scene")
    estimator = {key: theirs.get(key) for key in ("integrator", "settings", "denoise", "upscale")}
    return Origin(theirs["seed"], make_job(None, estimator, str(file)).integrand(False)[1])

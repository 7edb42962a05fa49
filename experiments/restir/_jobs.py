"""From Python values to the jobs that the C++ library reads and checks."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import _restir
import numpy as np
from numpy.typing import NDArray

type PathLike = str | os.PathLike[str]
type Image = NDArray[np.float32]


def _as_json(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{value!r} has no JSON form")


def to_value(data: object, name: str) -> _restir.Value:
    """`name` heads error messages. Paths in `data` are relative to the current folder."""
    try:
        text = json.dumps(data, default=_as_json, allow_nan=False)
    except ValueError as error:
        raise _restir.InputError(f"{name}: {error}") from None
    return _restir.Value(text, name, "")


def make_job(source: PathLike | Mapping[str, Any] | None, keys: Mapping[str, Any], caller: str) -> _restir.Job:
    """The job of a file or a mapping, overridden by those of `keys` that are not None.

    A mapping is a job if it has the key "scene", and otherwise a native scene.
    """
    job = _restir.Job()
    if isinstance(source, Mapping):
        job.apply(to_value(source if "scene" in source else {"scene": source}, caller), [])
    elif source is not None:
        job = _restir.Job.read(source)
    job.apply(to_value({key: value for key, value in keys.items() if value is not None}, caller), [])
    return job


def tell(lines: Iterable[str]) -> None:
    """Prints what the user must know, however quiet the run."""
    for line in lines:
        print(line, file=sys.stderr)

"""Scenes that can be edited between frames."""

import json
import threading
import weakref
from collections.abc import Iterator, Mapping, MutableMapping
from types import MappingProxyType
from typing import Any

import _restir

from ._jobs import PathLike, make_job, tell, to_value
from .materials import Materials


class Scene:
    """A loaded scene. Edits reach all of its renderers in their next frame. Make one with `restir.load`."""

    def __init__(self, native: _restir.Scene) -> None:
        self._native = native
        # Rendering releases the GIL, so edits and frames from different threads take turns through this.
        self._lock = threading.RLock()
        self._materials = Materials(native, self._lock)
        self._stages: weakref.WeakValueDictionary[tuple[str, int], _restir.Stage] = weakref.WeakValueDictionary()

    @property
    def lights(self) -> "Lights":
        """Point, spot, distant and environment lights, by name. Assign to add or replace one; `del` removes it."""
        return Lights(self)

    @property
    def materials(self) -> Materials:
        """Materials by name or id. Assign a native material to replace one, or a parameter of one to change that."""
        return self._materials

    @property
    def camera(self) -> "Camera":
        """The camera's fields, as in the native scene format. Assigning a mapping overrides the fields that it has."""
        return Camera(self)

    @camera.setter
    def camera(self, fields: Mapping[str, Any]) -> None:
        self.camera.update(fields)

    @property
    def info(self) -> dict[str, Any]:
        """What `restir info --json` prints."""
        with self._lock:
            return dict(json.loads(self._native.describe()))

    def _stage(self, job: _restir.Job, threads: int) -> _restir.Stage:
        """The scene on the job's device. Renderers share it, and it is freed with the last of them."""
        key = ("cuda:0" if job.device == "cuda" else job.device, threads)
        stage = self._stages.get(key)
        if stage is None:
            stage = self._stages[key] = _restir.Stage(self._native, job)
        return stage


class Lights(MutableMapping[str, Mapping[str, Any]]):
    """A live view of a scene's lights. Each is read-only: change it with `lights[name] = {**lights[name], ...}`."""

    def __init__(self, scene: Scene) -> None:
        self._native, self._lock = scene._native, scene._lock

    def __getitem__(self, name: str) -> Mapping[str, Any]:
        with self._lock:
            light = json.loads(self._native.light(name))
        light.pop("name", None)
        return MappingProxyType(light)

    def __setitem__(self, name: str, light: Mapping[str, Any]) -> None:
        place = f"scene.lights[{name!r}]"
        if not name:
            raise _restir.InputError(f"{place}: a light's name must not be empty")
        if light.get("name", name) != name:
            raise _restir.InputError(f"{place}: the light has another name, {light['name']!r}")
        with self._lock:
            self._native.set_light(to_value({**light, "name": name}, place))

    def __delitem__(self, name: str) -> None:
        with self._lock:
            self._native.remove_light(name)

    def __iter__(self) -> Iterator[str]:
        with self._lock:
            return iter(self._native.light_names())

    def __len__(self) -> int:
        return self._native.light_count()

    def __repr__(self) -> str:
        return repr({name: dict(light) for name, light in self.items()})


class Camera(Mapping[str, Any]):
    """A live view of a scene's camera."""

    def __init__(self, scene: Scene) -> None:
        self._native, self._lock = scene._native, scene._lock

    def update(self, fields: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """Overrides several fields at once."""
        with self._lock:
            self._native.override_camera(to_value({**(fields or {}), **more}, "scene.camera"))

    def __setitem__(self, field: str, value: Any) -> None:
        self.update({field: value})

    def __getitem__(self, field: str) -> Any:
        return self._fields()[field]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields())

    def __len__(self) -> int:
        return len(self._fields())

    def __repr__(self) -> str:
        return repr(self._fields())

    def _fields(self) -> dict[str, Any]:
        with self._lock:
            return dict(json.loads(self._native.camera()))


def load(
    source: PathLike | Mapping[str, Any],
    *,
    approximate: bool | None = None,
    defines: Mapping[str, str | float] | None = None,
) -> Scene:
    """Loads a scene file, a native scene given as a mapping, or a job's scene with the job's lights and camera.

    `approximate` accepts stated substitutes for unsupported features. `defines` sets `$name` in a Mitsuba file.
    """
    native = _restir.Scene(make_job(source, {"approximate": approximate, "defines": defines}, "restir.load"))
    tell(json.loads(native.remarks()))
    return Scene(native)

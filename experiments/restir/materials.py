"""Live views of a scene's materials."""

import json
import threading
from collections.abc import Iterator, Mapping
from typing import Any

import _restir

from ._jobs import to_value


class Material(Mapping[str, Any]):
    """The parameters of a material that can be changed one by one. A textured one reads as None."""

    def __init__(self, native: _restir.Scene, lock: "threading.RLock", ids: list[int], place: str) -> None:
        self._native, self._lock, self._ids, self._place = native, lock, ids, place

    def update(self, parameters: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """Sets several parameters to constants, and leaves the rest of the material as it is."""
        with self._lock:
            for number in self._ids:
                self._native.override_material(number, to_value({**(parameters or {}), **more}, self._place))

    def __setitem__(self, parameter: str, value: Any) -> None:
        self.update({parameter: value})

    def __getitem__(self, parameter: str) -> Any:
        value = self._parameters()[parameter]
        return tuple(value) if isinstance(value, list) else value

    def __iter__(self) -> Iterator[str]:
        return iter(self._parameters())

    def __len__(self) -> int:
        return len(self._parameters())

    def __repr__(self) -> str:
        return repr(self._parameters())

    def _parameters(self) -> dict[str, Any]:
        with self._lock:
            return dict(json.loads(self._native.material(self._ids[0])))


class Materials(Mapping[str | int, Material]):
    """By name, or by the id in the "material" AOV. A name stands for every material that has it."""

    def __init__(self, native: _restir.Scene, lock: "threading.RLock") -> None:
        self._native, self._lock = native, lock
        self._names: list[str] = []
        self._by_name: dict[str, list[int]] = {}

    def __getitem__(self, key: str | int) -> Material:
        return Material(self._native, self._lock, self._ids(key), f"scene.materials[{key!r}]")

    def __setitem__(self, key: str | int, material: Mapping[str, Any]) -> None:
        if isinstance(material, Material):
            raise TypeError("this holds only some of a material: assign one in the native format, or use update()")
        with self._lock:
            for number in self._ids(key):
                self._native.replace_material(number, to_value(material, f"scene.materials[{key!r}]"))

    def __iter__(self) -> Iterator[str | int]:
        return iter(dict.fromkeys(name or number for number, name in enumerate(self._catch_up())))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))

    def _catch_up(self) -> list[str]:
        """An edit that changes a name also adds a material."""
        with self._lock:
            if len(self._names) != self._native.material_count():
                self._names, self._by_name = self._native.material_names, {}
                for number, name in enumerate(self._names):
                    self._by_name.setdefault(name, []).append(number)
            return self._names

    def _ids(self, key: str | int) -> list[int]:
        count = len(self._catch_up())
        if isinstance(key, str):
            if key and key in self._by_name:
                return list(self._by_name[key])
        elif key in range(count):
            return [int(key)]
        raise KeyError(key)

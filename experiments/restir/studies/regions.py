"""Parts of an image that are scored by themselves."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import _restir
import numpy as np
from _restir import Value
from numpy.typing import NDArray

from .._jobs import Image

type Mask = NDArray[np.bool_]

WHOLE_IMAGE = "all"


@dataclass(frozen=True)
class Region:
    name: str
    place: Value
    fixed: Mask | None = None
    materials: tuple[int, ...] = ()
    file: Path | None = None

    def mask(self, material_ids: Callable[[], Image]) -> Mask:
        """`material_ids` gives the "material" AOV of the scored frame."""
        mask = np.isin(material_ids(), self.materials) if self.fixed is None else self.fixed
        if not mask.any():
            self.place.fail("this region holds no pixel")
        return mask


def read_rectangle(corners: Value, width: int, height: int) -> tuple[int, int, int, int]:
    numbers = corners.items()
    if len(numbers) != 4:
        corners.fail("expected [x, y, width, height], in pixels from the top left corner")
    x, y = numbers[0].integer(0, width - 1), numbers[1].integer(0, height - 1)
    return x, y, numbers[2].integer(1, width - x), numbers[3].integer(1, height - y)


def _rectangle(corners: Value, width: int, height: int) -> Mask:
    x, y, columns, rows = read_rectangle(corners, width, height)
    mask = np.zeros((height, width), bool)
    mask[y : y + rows, x : x + columns] = True
    return mask


def _mask_file(file: Value, width: int, height: int) -> Mask:
    pixels = _restir.read_image(file.path(), "")
    if pixels.shape[:2] != (height, width):
        file.fail(f"the mask is {pixels.shape[1]}x{pixels.shape[0]} and the image is {width}x{height}")
    mask: Mask = pixels.mean(axis=2) >= 0.5
    return mask


def _material_ids(wanted: Value, scene: _restir.Scene) -> tuple[int, ...]:
    names = json.loads(scene.describe())["material_names"]
    ids: list[int] = []
    for material in wanted.items():
        if isinstance(json.loads(material.json()), str):
            name = material.choice([name for name in names if name])
            ids += [index for index, other in enumerate(names) if other == name]
        else:
            ids.append(material.integer(0, len(names) - 1))
    return tuple(ids)


def read_regions(regions: Value, size: list[int], scene: _restir.Scene) -> list[Region]:
    """Reads an object of regions by name, or a list of regions that each have a "name"."""
    if isinstance(json.loads(regions.json()), list):
        entries, extra_keys = [(entry.at("name").text(), entry) for entry in regions.items()], ["name"]
    else:
        entries, extra_keys = [(name, regions.at(name)) for name in regions.keys()], []  # noqa: SIM118 (not a dict)
    kinds = ["rectangle", "mask", "materials"]
    found: dict[str, Region] = {}
    for name, entry in entries:
        entry.allow(kinds + extra_keys)
        if name in found or name == WHOLE_IMAGE:
            entry.fail(f"the name {name!r} is taken")
        match list(set(kinds).intersection(entry.keys())):
            case ["rectangle"]:
                found[name] = Region(name, entry, _rectangle(entry.at("rectangle"), *size))
            case ["mask"]:
                found[name] = Region(name, entry, _mask_file(entry.at("mask"), *size), file=entry.at("mask").path())
            case ["materials"]:
                found[name] = Region(name, entry, materials=_material_ids(entry.at("materials"), scene))
            case _:
                entry.fail("expected exactly one of 'rectangle', 'mask' and 'materials'")
    return list(found.values())

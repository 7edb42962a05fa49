"""A seeded property: however a scene's file is damaged, it renders a finite image or is refused in one line."""

import random
import re

import numpy as np
import pytest
from samples import samples

import restir

SCENES = {"scene.mtl": "scene.obj", "ascii.ply": "mesh.pbrt", "binary.ply": "mesh.pbrt"}
FILES = [*SCENES, "scene.pbrt", "scene.xml", "scene.gltf", "scene.glb", "scene.obj", "scene.json"]
NUMBERS = [b"0", b"-1", b"1e-30", b"1e30", b"4294967296", b"nan", b"0.5", b"7"]


def mutate(data, chance):
    numbers = list(re.finditer(rb"(?<![\w.])-?\d+(\.\d+)?", data))
    start = chance.randrange(len(data))
    match chance.randrange(6):
        case 0:
            return data[:start]
        case 1:
            return data[:start] + chance.randbytes(1) + data[start + 1 :]
        case 2:
            return data[:start] + data[start + chance.randrange(30) :]
    number = chance.choice(numbers)
    return data[: number.start()] + chance.choice(NUMBERS) + data[number.end() :]


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_renders_or_is_refused(tmp_path, name):
    files = {key: one if isinstance(one, bytes) else one.encode() for key, one in samples().items()}
    files["mesh.pbrt"] = f'WorldBegin\nShape "plymesh" "string filename" "{name}"'.encode()
    for key, contents in files.items():
        (tmp_path / key).write_bytes(contents)
    chance, messages = random.Random(name), []
    for _ in range(40):
        (tmp_path / name).write_bytes(mutate(files[name], chance))
        try:
            image = restir.render(tmp_path / SCENES.get(name, name), size=(4, 4), spp=1, approximate=True)
            assert np.isfinite(image).all()
        except restir.InputError as error:
            messages.append(str(error))
    assert 0 < len(messages) < 40
    assert not any("\n" in message for message in messages)

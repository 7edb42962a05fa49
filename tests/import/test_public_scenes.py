"""The public pbrt and glTF scenes load as they are, and the pbrt ones agree with pbrt-v4's own images."""

import numpy as np
import pytest

import restir

LUMINANCE = np.array([0.212671, 0.715160, 0.072169])
# Paths per image. Veach Bidir is lit through glass, so it is noisy. RGB transport leaves the coffee maker's orange
# close to the tolerance, with little room for noise.
PATHS = {
    "coffee": 4e6,
    "cornell-box": 1e6,
    "dining-room": 1e6,
    "staircase2": 1e6,
    "veach-ajar": 3e6,
    "veach-bidir": 20e6,
    "veach-mis": 2e6,
}


def block_means(image):
    rows = np.array_split(image @ LUMINANCE, 4)
    return np.array([[block.mean() for block in np.array_split(row, 4, axis=1)] for row in rows])


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow if PATHS[name] > 1e7 else ()) for name in PATHS]
)
def test_agrees_with_pbrt(public_scenes, name):
    """pbrt is spectral, so the tolerance is wide: 4% on the mean, and 10% of (a block + 5% of the mean)."""
    reference = np.load(public_scenes / name / "pbrt-reference.npy")
    height, width, _ = reference.shape
    image = restir.render(
        public_scenes / name / "pbrt" / "scene-v4.pbrt",
        size=(width, height),
        filter="box",
        max_bounces=8,
        spp=round(PATHS[name] / width / height),
    )
    mean = (reference @ LUMINANCE).mean()
    mean_error = (image @ LUMINANCE).mean() / mean - 1
    block_error = np.abs(block_means(image) - block_means(reference)) / (block_means(reference) + 0.05 * mean)
    print(f"{name}: mean {mean_error:+.2%}, worst block {block_error.max():.2%}")
    assert abs(mean_error) < 0.04
    assert block_error.max() < 0.1


@pytest.mark.parametrize("extension", ["pbrt", "gltf", "glb"])
def test_every_file_renders(public_scenes, extension):
    files = sorted(public_scenes.rglob(f"*.{extension}"))
    assert files
    for file in files:
        renderer = restir.Renderer(restir.load(file), size=(48, 32))
        renderer.step(frames=4)
        assert renderer.stats["non_finite"] == 0, file
        assert renderer.image.std() > 0, file

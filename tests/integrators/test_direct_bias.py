"""Direct-light settings against `direct`, while the camera, an occluder and the lights move, appear and vanish."""

import numpy as np
import pytest

import restir
from restir.testing import bias_test, check_bias
from validation.direct_settings import FLAGGED, ROOM, UNBIASED, case_stack, di, is_flagged, judge, reference_stack

# These are noisy, and take many runs to resolve. `scripts/validate direct_settings` tests them with the others.
SLOW = {"traced", "traced, spatiotemporal", "traced, no initial visibility", "cells, traced", "visibility shortcut"}
SLOW |= {"targets", "targets, without visibility", "restir_di, bitterli2020", "direct, grid", "three spatial passes"}
# So it does these, of which test_registry.py tries each value at a wider tolerance.
SLOW |= {"direct, uniform", "ris, power", "ris, uniform", "regir, uniform, by power", "balance", "compatible"}
SLOW |= {"checkerboard", "cells", "shading by sample", "shading by vector", "shading by control variate", "stochastic"}


@pytest.fixture(scope="module")
def reference():
    return reference_stack(256)


@pytest.mark.parametrize("name", [name for name in UNBIASED if name not in SLOW])
def test_unflagged_settings_are_unbiased(name, reference):
    assert not is_flagged(UNBIASED[name])
    result = judge(UNBIASED[name], reference)
    assert result.passed, result


@pytest.mark.parametrize("name", FLAGGED)
def test_biased_settings_are_flagged(name):
    assert is_flagged(FLAGGED[name])


@pytest.mark.parametrize(
    "name", ["normalization=count", "normalization=pairwise target_visibility=false", "rate=cell gaps=share"]
)
def test_the_bias_test_rejects_biased_settings(name, reference):
    assert judge(FLAGGED[name], reference).verdict == "fail"


def test_the_bias_test_rejects_an_error_of_two_percent(reference):
    assert bias_test(1.02 * case_stack(UNBIASED["restir_di, realtime"], 128), reference).verdict == "fail"


def test_the_grid_serves_every_bounce_of_a_path():
    grid = {"settings": {"light_sampler": "grid", "grid.resolution": 4, "grid.slots": 32}}
    result = check_bias(ROOM, grid, {}, runs=64, max_bounces=3, spp=32)
    assert result.passed, result


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"normalization": "traced", "target_visibility": False},
        {"grid.history": 8, "candidates.grid": 16, "grid.resolution": 4, "grid.slots": 64},
    ],
)
def test_lights_edited_by_name_are_right_in_the_next_frame(room, settings):
    """Removing the first light and adding one reorders all the others."""
    before = {
        f"lamp {i}": {"type": "point", "position": [i - 2, 2, 1], "intensity": [1 + i, 2, 5 - i]} for i in range(4)
    }
    after = {name: before[name] for name in ("lamp 3", "lamp 1")}
    after |= {
        "lamp 2": {"type": "distant", "direction": [1, -1, 0]},
        "new": {"type": "point", "position": [0, 1.5, 2], "size": 0.3},
    }
    after["lamp 1"] = {**after["lamp 1"], "position": [2, 2, -1]}
    scene = restir.load({**room, "lights": []})

    def stack(integrator, own_settings, runs, frames):
        renderer = restir.Renderer(scene, integrator, settings=own_settings, max_bounces=1)
        images = []
        for seed in range(runs):
            renderer.reset(seed + 10000 * frames)
            for lights, count in ((before, 3), (after, frames)):
                scene.lights.clear()
                scene.lights.update(lights)
                renderer.step(frames=count)
            images.append(renderer.image)
        return np.stack(images)

    result = bias_test(
        stack(*di(settings), 1536 if "normalization" in settings else 256, 1), stack("direct", {}, 32, 64), alpha=0.003
    )
    assert result.passed, result

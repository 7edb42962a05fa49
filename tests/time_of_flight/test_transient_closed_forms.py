"""Time of flight against closed forms (T1 to T4) and identities (T7)."""

import numpy as np
import pytest

import restir
from validation.time_of_flight import ROOM, SHIFTS

EDGES = np.array([2, 2.25, 2.5, 3, 4])
FLOOR = {"type": "rectangle", "size": 60, "facing": [0, 1, 0]}
# w(v) of every kernel, at v = 0.3.
KERNELS = {
    "box": 1,
    "tent": 0.7,
    "gaussian": np.exp(-np.pi * 0.09) / 0.9973002,
    "exp": np.exp(-0.3) / (1 - np.exp(-3)),
    "exp_two_side": np.exp(-0.6) / (1 - np.exp(-3)),
    "epanechnikov": 1.5 * (1 - 4 * 0.09),
    "perlin": 2 * 0.4**3 * (1 + 3 * 0.6 + 6 * 0.36),
    "cos": np.cos(0.6 * np.pi),
    "all": 1,
}
ESTIMATORS = [("tof_path", {"connection": one, "walks": 16}) for one in ("direct", "ellipsoidal", "mis")]
ESTIMATORS += [("tof_restir", {"shift": one, "connection": "direct", "histogram.reuse": 1}) for one in SHIFTS]
NAMES = [settings.get("shift", settings["connection"]) for _, settings in ESTIMATORS]


def render(scene, settings, integrator="tof_path", **keys):
    return np.asarray(restir.render(scene, integrator=integrator, settings=settings, **keys))


def bins(start, end, count):
    return {"histogram.start": start, "histogram.end": end, "histogram.bins": count}


def between_edges(response):
    """The light between EDGES, from 8 bins on [2, 4)."""
    return np.add.reduceat(response * 0.25, [0, 1, 2, 4])


def lit_floor():
    """The pixel sees a point 2 from the light, and 5 from the camera."""
    return {
        "camera": {"position": [0, 3, 4], "target": [0, 0, 0]},
        "render": {"size": [1, 1], "filter": "center", "max_bounces": 1, "spp": 1},
        "objects": [FLOOR],
        "lights": [{"type": "point", "position": [1.6, 1.2, 0], "intensity": 3}],
    }


SPIKE = 0.5 * 3 * 1.2 / (np.pi * 2**3)


@pytest.mark.parametrize("integrator", ["tof_path", "tof_restir"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_t1_a_spike_reads_the_kernel(kernel, integrator):
    image = render(lit_floor(), {"gate.center": 7 - 0.3 * 0.1, "gate.width": 0.1, "gate.kernel": kernel}, integrator)
    np.testing.assert_allclose(image, SPIKE * KERNELS[kernel] / 0.1, rtol=2e-4)


def test_t1_the_spike_lies_in_one_bin_or_is_shared_by_two_or_is_left_out():
    settings = bins(6.52, 7.52, 10)
    expected = np.zeros((3, 10))
    expected[0, 4], expected[1, 4:6] = 1, (0.7, 0.3)
    found = [render(lit_floor(), settings | one) for one in ({}, {"histogram.filter": "tent"}, {"direct_term": False})]
    np.testing.assert_allclose(np.array(found)[:, 0, 0, :, 0], expected * SPIKE / 0.1, rtol=2e-4)


def test_t1_an_index_multiplies_the_length():
    scene = lit_floor()
    scene["objects"][0] = FLOOR | {"size": 2}
    scene["objects"].append({"type": "sphere", "radius": 20, "material": {"type": "dielectric", "ior": 1.4}})
    response = render(scene, bins(6.05, 11.05, 50))[0, 0, :, 0]
    assert response.nonzero()[0].tolist() == [37]  # 9.8
    assert response[37] == pytest.approx(SPIKE / 0.1, rel=1e-4)


def test_t2_the_irradiance_at_a_source_over_a_plane():
    scene = {
        "camera": {"position": [0, 1, 0], "target": [0, 0, 0], "up": [0, 0, 1], "fov": 2 * np.degrees(np.arctan(1.8))},
        "objects": [FLOOR],
        "lights": [{"type": "point", "position": [0, 1, 0]}],
    }
    radiance = render(scene, bins(2, 4, 8), size=[128, 128], spp=8, max_bounces=1, filter="box")[..., 0]
    across = (np.arange(128) - 63.5) * 3.6 / 128
    projected_solid_angles = (3.6 / 128) ** 2 / (1 + across**2 + across[:, None] ** 2) ** 2
    found = between_edges(np.tensordot(projected_solid_angles, radiance))
    np.testing.assert_allclose(found, [0.089014, 0.045450, 0.039199, 0.020087], rtol=3e-3)


@pytest.mark.parametrize(("integrator", "settings"), ESTIMATORS, ids=NAMES)
def test_t3_a_laser_between_two_planes(integrator, settings):
    scene = {
        "camera": {"position": [0, 0.6, 0.8], "target": [0, 0, 0], "fov": 0.5},
        "objects": [FLOOR, FLOOR | {"position": [0, 1, 0]}],
        "lights": [{"type": "laser", "position": [0.4, 0.3, 0], "target": [0, 0, 0]}],
    }
    settings = settings | bins(3.5, 5.5, 8) | {"direct_term": False}
    response = render(scene, settings, integrator, size=[24, 24], spp=16, max_bounces=2).mean(axis=(0, 1, 3))
    np.testing.assert_allclose(between_edges(response), [2.1393e-3, 9.7575e-4, 7.3607e-4, 3.0467e-4], rtol=0.015)


SPHERE = {
    "camera": {"position": [0, 0, 0], "target": [0, 0, -1], "fov": 0.5},
    "objects": [{"type": "sphere", "flipped": True}],
    "lights": [{"type": "laser", "position": [0, 0, 0], "direction": [0, 0, 1]}],
}


@pytest.mark.parametrize(("integrator", "settings"), [ESTIMATORS[0], ESTIMATORS[6]], ids=["path", "ray_trace"])
def test_t4_one_vertex_between_opposite_points_of_a_sphere(integrator, settings):
    """Bin reuse moves the vertex far over the curved wall, so this depends on the curvature in the Jacobian."""
    settings = settings | bins(4, 5, 5) | {"direct_term": False}
    response = render(SPHERE, settings, integrator, size=[24, 24], spp=24, max_bounces=2).mean(axis=(0, 1, 3))
    shares = np.cumsum(response)[1:] * 0.2 / (0.5**3 / (4 * np.pi**2))
    np.testing.assert_allclose(shares, [0.10200, 0.27619, 0.72000, 1], rtol=0.012)


def test_t4_each_bounce_in_a_sphere_has_its_total_and_its_mean_length():
    settings = bins(2, 14, 600) | {"walks": 64, "roulette.start": 99}
    responses = [render(SPHERE, settings, size=[8, 8], spp=16, max_bounces=k).mean(axis=(0, 1, 3)) for k in range(1, 6)]
    lengths = (np.arange(600) + 0.5) * 0.02
    for k, own in enumerate(np.diff(responses, axis=0), 1):
        assert own.sum() * 0.02 == pytest.approx(0.5 ** (k + 2) / (4 * np.pi**2), rel=2e-3)
        assert own @ lengths / own.sum() == pytest.approx((k + 1) * 4 / 3, rel=4e-3)


def test_a_cone_spreads_its_power_evenly_over_its_directions():
    """Every spot on a sphere lights it alike, and a cap of half-angle 60° has a mean chord that is known."""
    scene = SPHERE | {"lights": [SPHERE["lights"][0] | {"angle": 60}]}
    response = render(scene, bins(3.7, 4.1, 400) | {"walks": 64}, size=[8, 8], spp=4, max_bounces=1).mean(
        axis=(0, 1, 3)
    )
    assert response.sum() * 0.001 == pytest.approx(0.5**2 / (4 * np.pi**2), rel=1e-3)
    assert response @ np.linspace(1.7005, 2.0995, 400) / response.sum() == pytest.approx((8 - 3**1.5) / 1.5, rel=1e-3)


def test_t7_a_whole_histogram_sums_to_the_steady_image(room):
    room["objects"].append({"type": "sphere", "radius": 0.3, "position": [1, 0.6, 1], "emission": [1, 2, 3]})
    room["lights"].append({"type": "spot", "position": [-2, 2, 1], "target": [0, 0, 0], "intensity": 9, "size": 0.2})
    steady = np.asarray(restir.render(room, spp=256))
    histogram = render(room, bins(0, 200, 50) | {"walks": 4}, spp=256)
    ours, theirs = (image.reshape(2, 8, 3, 8, 3).mean(axis=(1, 3)) for image in (histogram.sum(axis=2) * 4, steady))
    np.testing.assert_allclose(ours, theirs, rtol=0.015)


@pytest.mark.parametrize(
    ("integrator", "connection"), [("tof_path", "direct"), ("tof_path", "mis"), ("tof_restir", "direct")]
)
def test_a_sheet_before_an_emitter_takes_only_its_opacity(integrator, connection):
    """MIS must measure from the vertex, and not from where its ray has crossed the sheet."""
    lamp = {"type": "rectangle", "size": 2, "position": [0, 1, 0], "facing": [0, -1, 0], "emission": 1}
    sheet = FLOOR | {"position": [0, 0.95, 0], "material": {"type": "diffuse", "color": 0, "opacity": 0.5}}
    scene = {"camera": {"position": [0, 0.5, 0.5], "target": [0, 0, 0], "fov": 0.5}, "objects": [FLOOR, lamp, sheet]}
    settings = bins(1, 3, 2) | {"connection": connection, "walks": 16}
    response = render(scene, settings, integrator, size=[16, 16], spp=8, max_bounces=1)
    form_factor = 4 / np.pi * np.arctan(0.5**0.5) * 0.5**0.5
    assert response.sum(axis=2).mean() == pytest.approx(0.5 * 0.5 * form_factor, rel=0.015)


@pytest.mark.parametrize("shape", ["box", "tent"])
def test_t7_a_gate_on_a_bin_equals_that_bin(shape):
    histogram = render(ROOM, bins(8, 12, 8) | {"histogram.filter": shape}, spp=16)
    gate = render(ROOM, {"gate.center": 9.75, "gate.width": 0.5, "gate.kernel": shape}, spp=16)
    assert (gate > 0).mean() > 0.3
    np.testing.assert_allclose(gate, histogram[:, :, 3], rtol=1e-4, atol=1e-6)

"""Every integrator, with each value of each enumerated setting in turn. A new variant needs no code here."""

import functools
import itertools
import json

import numpy as np
import pytest

import restir
from restir.testing import bias_test, render_stack
from validation.path_room import path_room

FACTS = restir.integrators()
KEYS = {"size": (32, 32), "max_bounces": 3, "start": 1}
GATE = {"gate.center": 9, "gate.width": 8, "walks": 2}
SENSOR = ("gate.", "histogram.start", "histogram.end", "histogram.bins", "histogram.filter", "direct_term")
# Counts that only cost time. Each is used wherever the integrator accepts it.
THRIFT = {"trees": 1, "grid.resolution": 4, "grid.slots": 32, "tiles.count": 4, "tiles.size": 64, "spatial.radius": 3}
# What some values need, beside another switch or choice.
PREREQUISITES = [{"histogram.start": 7, "histogram.end": 11, "histogram.bins": 2}, {"candidates.grid": 8}]


@functools.cache
def scene(timed=False):
    room = path_room(moving=False)
    return restir.load(room | {"lights": room["lights"][:1]} if timed else room)


def resolve(integrator, settings):
    """The integrand, whether it is biased, and every setting; or None if these are refused."""
    job = restir._jobs.make_job(None, {"integrator": integrator, "settings": settings}, "test")
    try:
        return *job.integrand(True), json.loads(job.resolved(scene()._native, True))["settings"]
    except restir.InputError:
        return None


def values_of(setting):
    return setting.get("choices") or ([True, False] if setting["type"] == "boolean" else [])


def accepted(integrator, own):
    """`own`, with as few other changes as it needs."""
    timed = FACTS[integrator]["integrand"] == "time_of_flight"
    others = [{one["name"]: value} for one in FACTS[integrator]["settings"] for value in values_of(one)]
    changes = [{}, *PREREQUISITES, *others]
    for first, second in itertools.product(changes, repeat=2):
        settings = first | second | own
        if timed:
            settings = ({"walks": 2} if "histogram.bins" in settings else GATE) | settings
        if resolve(integrator, settings):
            return settings | {
                name: value for name, value in THRIFT.items() if resolve(integrator, settings | {name: value})
            }
    raise AssertionError(f"{integrator} accepts {own} with no one or two other changes")


def cases():
    for integrator, facts in FACTS.items():
        yield pytest.param(integrator, {}, id=integrator)
        timed = facts["integrand"] == "time_of_flight"
        defaults = resolve(integrator, GATE if timed else {})[2]
        for setting in facts["settings"]:
            for value in setting.get("choices", []):
                if value != defaults.get(setting["name"]):
                    yield pytest.param(
                        integrator, {setting["name"]: value}, id=f"{integrator}-{setting['name']}={value}"
                    )


def stack(integrator, settings, runs, first_seed, **keys):
    room = scene(FACTS[integrator]["integrand"] == "time_of_flight")
    images = render_stack(room, runs, first_seed=first_seed, integrator=integrator, settings=settings, **KEYS | keys)
    return images if images.ndim == 4 else np.concatenate(list(np.moveaxis(images, 3, 0)), axis=2)


@functools.cache
def reference(integrand, sensor):
    """From the plainest integrator of that integrand."""
    integrator, settings = {
        "direct": ("direct", {}),
        "all": ("path", {}),
        "point_caustics": ("path", {"caustics": "sms"}),
        "time_of_flight": ("tof_path", {"connection": "direct", "walks": 8, **json.loads(sensor)}),
    }[integrand]
    return stack(integrator, settings, 32, 1 << 20, spp=4 if integrand in ("point_caustics", "time_of_flight") else 16)


@pytest.mark.parametrize(("integrator", "own"), list(cases()))
def test_it_renders_and_unless_it_is_flagged_it_is_unbiased(integrator, own):
    settings = accepted(integrator, own)
    integrand, biased, resolved = resolve(integrator, settings)
    settings = settings | {key: resolved[key] for key in ["preset"] if key in resolved}
    history = 1 if resolved.get("temporal.enabled") else 0
    if biased:
        assert np.abs(stack(integrator, settings, 1, 0, history=history, spp=1)).mean() > 0
        return
    sensor = {key: value for key, value in settings.items() if key.startswith(SENSOR)}
    truth = reference(integrand, json.dumps(sensor, sort_keys=True))
    # With few samples, rare bright ones look like a loss of light. A real bias only grows clearer with more.
    for spp in (1, 4, 16, 64):
        ours = stack(integrator, settings, 32, 0, history=history, spp=spp)
        if result := bias_test(ours, truth, blocks=2, alpha=1e-4, tolerance=0.06):
            return
    pytest.fail(f"{settings}: {result}")

"""A point-lit Cornell box, rendered by us and by mitransient from the same text."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from restir.testing import bias_test, render_stack

START, WIDTH, BINS, SIDE, BOUNCES, RUNS = 5.0, 0.5, 12, 16, 6, 32


def shape(kind, bsdf, scale, rotation, position):
    return f"""<shape type="{kind}">{bsdf}<transform name="to_world"><scale value="{scale}"/><rotate {rotation}/>
        <translate value="{position}"/></transform></shape>"""


def diffuse(colour):
    return f'<bsdf type="diffuse"><rgb name="reflectance" value="{colour}"/></bsdf>'


WHITE = diffuse("0.725, 0.71, 0.68")
BOX = [
    shape("rectangle", WHITE, 1, 'x="1" angle="-90"', "0, 0, 0"),
    shape("rectangle", WHITE, 1, 'x="1" angle="90"', "0, 2, 0"),
    shape("rectangle", WHITE, 1, 'x="1" angle="0"', "0, 1, -1"),
    shape("rectangle", diffuse("0.63, 0.065, 0.05"), 1, 'y="1" angle="90"', "-1, 1, 0"),
    shape("rectangle", diffuse("0.14, 0.45, 0.091"), 1, 'y="1" angle="-90"', "1, 1, 0"),
    shape("cube", WHITE, 0.3, 'y="1" angle="-17"', "0.33, 0.3, 0.37"),
    shape("cube", WHITE, "0.3, 0.6, 0.3", 'y="1" angle="19"', "-0.34, 0.6, -0.29"),
    '<emitter type="point"><point name="position" x="0.2" y="1.5" z="0.2"/><rgb name="intensity" value="2"/></emitter>',
]
# In front of the whole box. It delays what is seen by 0.3, which is most of a bin.
GLASS = '<bsdf type="dielectric"><float name="int_ior" value="1.5"/><float name="ext_ior" value="1"/></bsdf>'
SLAB = shape("cube", GLASS, "1.2, 1.2, 0.3", 'y="1" angle="0"', "0, 1, 1.4")


def scene_text(shapes, film, film_keys="", integrator=""):
    return f"""<scene version="3.0.0">{integrator}<sensor type="perspective"><float name="fov" value="30"/>
        <float name="near_clip" value="0.0001"/>
        <transform name="to_world"><lookat origin="0, 1, 4.5" target="0, 1, 0" up="0, 1, 0"/></transform>
        <film type="{film}"><integer name="width" value="{SIDE}"/><integer name="height" value="{SIDE}"/>
        <rfilter type="box"/>{film_keys}</film></sensor>{"".join(shapes)}</scene>"""


def side_by_side(stack):
    return np.concatenate(list(np.moveaxis(np.asarray(stack), 3, 0)), axis=2)


def their_stack(file):
    """In a process of its own: mitransient needs the environment's LLVM, and an older one of the system's aborts."""
    program = f"""
import sys, mitsuba, numpy
mitsuba.set_variant("llvm_ad_rgb")
import mitransient
scene = mitsuba.load_file(sys.argv[1])
numpy.save(sys.argv[2], [numpy.array(mitsuba.render(scene, spp=128, seed=seed)[1]) for seed in range({RUNS})])
"""
    environment = os.environ | {"DRJIT_LIBLLVM_PATH": str(Path(sys.prefix, "lib/libLLVM-22.so"))}
    subprocess.run([sys.executable, "-c", program, file, file.with_suffix(".npy")], env=environment, check=True)
    return np.load(file.with_suffix(".npy")) / WIDTH


@pytest.mark.parametrize("shapes", [BOX, [*BOX, SLAB]], ids=["plain", "glass slab"])
def test_histograms_agree_with_mitransient(tmp_path, shapes):
    film = f"""<integer name="temporal_bins" value="{BINS}"/><float name="start_opl" value="{START}"/>
        <float name="bin_width_opl" value="{WIDTH}"/>"""
    tracer = f'<integrator type="transient_path"><integer name="max_depth" value="{BOUNCES + 1}"/></integrator>'
    (tmp_path / "theirs.xml").write_text(scene_text(shapes, "transient_hdr_film", film, tracer))
    theirs = side_by_side(their_stack(tmp_path / "theirs.xml"))

    file = tmp_path / "box.xml"
    file.write_text(scene_text(shapes, "hdrfilm"))
    settings = {"histogram.start": START, "histogram.end": START + BINS * WIDTH, "histogram.bins": BINS, "walks": 2}
    for integrator, spp in (("tof_path", 48), ("tof_restir", 8)):
        ours = render_stack(file, RUNS, integrator=integrator, settings=settings, spp=spp, max_bounces=BOUNCES)
        result = bias_test(side_by_side(ours), theirs, blocks=(1, BINS), alpha=0.0025)
        assert result.passed, result

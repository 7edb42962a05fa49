"""One small scene for each Mitsuba plugin that we read, rendered by us and by Mitsuba 3 from the same file."""

import struct
import zlib

import numpy as np
import pytest

import restir
from restir.testing import bias_test, render_stack

RUNS, SPP = 32, 64
# Over all of the cases below, the chance of any false alarm is about 1%.
ALPHA = 1e-4


def element(tag, kind, *children, name=None, **properties):
    """`<tag type="kind">`. A property's element follows from its Python type; XML stands for itself."""
    lines = list(children)
    for key, value in properties.items():
        if isinstance(value, str) and value.startswith("<"):
            lines.append(value.replace(" ", f' name="{key}" ', 1))
        elif isinstance(value, tuple):
            lines.append(f'<rgb name="{key}" value="{value[0]}, {value[1]}, {value[2]}"/>')
        else:
            own = {bool: "boolean", int: "integer", float: "float", str: "string"}[type(value)]
            lines.append(f'<{own} name="{key}" value="{str(value).lower() if own == "boolean" else value}"/>')
    identity = f' id="{name}"' if name else ""
    return f'<{tag} type="{kind}"{identity}>\n' + "\n".join(lines) + f"\n</{tag}>"


def maker(tag):
    return lambda kind, *children, **properties: element(tag, kind, *children, **properties)


bsdf, shape, emitter, texture = map(maker, ["bsdf", "shape", "emitter", "texture"])


def point(x, y, z):
    return f'<point x="{x}" y="{y}" z="{z}"/>'


def spectrum(value):
    return f'<spectrum value="{value}"/>'


def moved(scale="1", turn=("0, 1, 0", 0), to="0"):
    steps = f'<scale value="{scale}"/><rotate value="{turn[0]}" angle="{turn[1]}"/><translate value="{to}"/>'
    return f"<transform >{steps}</transform>"


def aimed(origin, target, scale="1"):
    return f'<transform ><scale value="{scale}"/><lookat origin="{origin}" target="{target}" up="0, 1, 0"/></transform>'


def bitmap(filename="colors.png", **properties):
    return texture("bitmap", filename=filename, **properties)


def sensor(kind="perspective", *, rfilter=None, film=(), **properties):
    # With a border, Mitsuba's edge pixels see the whole filter, as ours do.
    window = {"width": 32, "height": 24, "sample_border": True, **dict(film)}
    own_film = element("film", "hdrfilm", rfilter or element("rfilter", "box"), **window)
    # 36 stratified samples are less noisy than 64 independent ones. Under a wider filter they would resolve the 0.1%
    # by which the filter tables of Mitsuba's scalar variant are off.
    pattern, count = ("independent", SPP) if rfilter else ("multijitter", 36)
    sampler = element("sampler", pattern, sample_count=count)
    return element("sensor", kind, own_film, sampler, **{"to_world": aimed("1, 2.2, 4.5", "0, 0.8, 0"), **properties})


PAINTED = bsdf("diffuse", reflectance=bitmap())
RED = bsdf("diffuse", reflectance=(0.7, 0.2, 0.1))
METAL = bsdf("roughconductor", material="Au", alpha=0.3, distribution="ggx")
CHECKS = texture("checkerboard", color0=(0.9, 0.7, 0.8), color1=0.2, to_uv=moved("2, 1, 1"))
FLOOR = shape("rectangle", bsdf("diffuse", reflectance=CHECKS), to_world=moved("3", ("1, 0, 0", -90)))
LAMP = shape("rectangle", emitter("area", radiance=(3, 2.6, 2)), to_world=aimed("-3, 4, 2", "0, 0, 0", "2"))
SKY = emitter("constant", radiance=(0.2, 0.25, 0.35))
PLACED = moved("0.9", ("0.48, 0.8, 0.36", 50), "0, 1.2, 0")
SQUEEZED = moved("1.2, 0.6, 0.9", ("0.48, 0.8, 0.36", 50), "0, 1.2, 0")
MIRRORED = moved("-1, 0.8, 0.9", ("0.48, 0.8, 0.36", 50), "0, 1.2, 0")


def scene(subject=None, lights=LAMP + SKY, camera=None, integrator="path", max_depth=5):
    subject = subject or shape("sphere", PAINTED, to_world=PLACED)
    parts = [element("integrator", integrator, max_depth=max_depth), camera or sensor(fov=42.0), FLOOR, subject, lights]
    return '<scene version="3.0.0">\n' + "\n".join(parts) + "\n</scene>"


def material(surface, **keys):
    """A ball, and two cards of which we see a front and a back."""
    ball = shape("sphere", surface, to_world=moved("0.9", ("0.96, 0.28, 0", 70), "0, 0.95, 0"))
    front = shape("rectangle", surface, to_world=moved("0.5, 0.8, 1", ("0, 1, 0", 50), "-1.4, 0.9, 0.6"))
    back = shape("rectangle", surface, to_world=moved("0.4, 0.8, 1", ("0, 1, 0", 170), "1.45, 0.9, 0.2"))
    return scene(ball + front + back, **keys)


def mesh(kind, filename, to_world=PLACED, **properties):
    return scene(shape(kind, PAINTED, filename=filename, to_world=to_world, **properties))


def painted(**properties):
    return material(bsdf("twosided", bsdf("diffuse", reflectance=bitmap(**properties))))


def bumpy(kind, inner, **properties):
    image = bitmap("heights.exr" if kind == "bumpmap" else "normals.png", raw=True)
    return bsdf(kind, inner, **{"normalmap" if kind == "normalmap" else "height": image}, **properties)


def filtered(kind, **properties):
    return scene(camera=sensor(fov=42.0, rfilter=element("rfilter", kind, **properties)))


GROUP = shape(
    "shapegroup",
    shape("cube", PAINTED, to_world=moved("0.4")),
    shape("sphere", METAL, center=point(0, 0.8, 0), radius=0.35),
    shape("obj", RED, filename="blob.obj", to_world=moved("0.3", to="0.8, 0, 0")),
    name="group",
)
INK = element("medium", "homogeneous", albedo=(0, 0, 0), sigma_t=(0.3, 0.1, 0.6), scale=1.5)
GLOW = emitter("area", radiance=(1, 1.5, 2))
WRAPPED = moved("2.5, 1.5, 1", ("0, 0, 1", 20), "-0.4, 0.3, 0")
# Mitsuba counts a pass through a mask or a null surface as a bounce, so those cases leave the depth unlimited.
CASES = {
    "diffuse": material(RED),
    "default-bsdf": material(""),
    "conductor": material(bsdf("conductor", material="Cu", specular_reflectance=(0.9, 0.8, 1))),
    "conductor-mirror": material(bsdf("conductor")),
    "roughconductor-ggx": material(METAL),
    "roughconductor-beckmann": material(bsdf("roughconductor", eta=(0.2, 0.9, 1.1), k=(3.9, 2.4, 2.1), alpha=0.25)),
    "roughconductor-ggx-anisotropic": material(bsdf("roughconductor", distribution="ggx", alpha_u=0.1, alpha_v=0.4)),
    "roughconductor-beckmann-anisotropic": material(bsdf("roughconductor", alpha_u=0.5, alpha_v=0.05)),
    "roughconductor-textured": material(bsdf("roughconductor", distribution="ggx", alpha=bitmap())),
    "dielectric": material(bsdf("dielectric", int_ior="water", specular_transmittance=(0.9, 1, 0.7))),
    "roughdielectric-ggx": material(bsdf("roughdielectric", distribution="ggx", alpha=0.3)),
    "roughdielectric-beckmann": material(bsdf("roughdielectric", alpha_u=0.1, alpha_v=0.3, int_ior=1.7, ext_ior=1.1)),
    "thindielectric": material(bsdf("thindielectric", int_ior="diamond", specular_reflectance=(1, 0.5, 0.5))),
    "plastic": material(bsdf("plastic", diffuse_reflectance=(0.8, 0.4, 0.1))),
    "plastic-nonlinear": material(bsdf("plastic", diffuse_reflectance=bitmap(), nonlinear=True, int_ior=1.9)),
    "roughplastic-ggx": material(bsdf("roughplastic", distribution="ggx", alpha=0.3, nonlinear=True)),
    "roughplastic-beckmann": material(bsdf("roughplastic", alpha=0.2, diffuse_reflectance=(0.1, 0.4, 0.8))),
    "principled": material(bsdf("principled", base_color=bitmap())),
    "principled-metal": material(bsdf("principled", base_color=(0.9, 0.6, 0.3), metallic=0.8, anisotropic=0.7)),
    "principled-cloth": material(
        bsdf("principled", base_color=(0.2, 0.5, 0.7), sheen=0.8, sheen_tint=0.6, flatness=0.5, spec_tint=0.7, eta=1.8)
    ),
    "principled-coat": material(bsdf("principled", base_color=(0.3, 0, 0), clearcoat=1.0, clearcoat_gloss=CHECKS)),
    "principled-glass": material(bsdf("principled", base_color=(0.6, 0.9, 0.8), spec_trans=0.8, metallic=0.1)),
    "twosided": material(bsdf("twosided", METAL)),
    "twosided-pair": material(bsdf("twosided", RED, METAL)),
    "mask": material(bsdf("mask", bsdf("twosided", RED), opacity=bitmap()), max_depth=-1),
    "null": material(bsdf("null"), max_depth=-1),
    "blendbsdf": material(bsdf("blendbsdf", RED, METAL, weight=CHECKS)),
    "blendbsdf-twosided": material(bsdf("twosided", bsdf("blendbsdf", bsdf("principled"), METAL, weight=0.3))),
    "blendbsdf-masked": material(bsdf("blendbsdf", bsdf("mask", RED), METAL, weight=0.3), max_depth=-1),
    "bumpmap": material(bumpy("bumpmap", RED, scale=0.1)),
    "bumpmap-twosided": material(bsdf("twosided", bumpy("bumpmap", METAL, scale=0.1))),
    "normalmap": material(bumpy("normalmap", METAL)),
    "normalmap-plain": material(bumpy("normalmap", RED, flip_invalid_normals=False, use_shadowing_function=False)),
    "normalmap-twosided": material(bsdf("twosided", bumpy("normalmap", RED))),
    "normalmap-outside-twosided": material(bumpy("normalmap", bsdf("twosided", RED))),
    "medium": scene(
        shape("cube", bsdf("dielectric"), interior=INK, to_world=moved("0.8", to="0, 0.9, 0")), integrator="volpath"
    ),
    "medium-null": scene(shape("sphere", bsdf("null"), interior=INK, to_world=PLACED), integrator="volpath"),
    "medium-under-path": scene(shape("sphere", bsdf("dielectric"), interior=INK, to_world=PLACED)),
    "bitmap-repeat": painted(to_uv=WRAPPED),
    "bitmap-mirror-nearest": painted(to_uv=WRAPPED, wrap_mode="mirror", filter_type="nearest"),
    "bitmap-clamp-raw": painted(to_uv=WRAPPED, wrap_mode="clamp", raw=True),
    "bitmap-float": painted(filename="heights.exr"),
    "checkerboard": material(bsdf("diffuse", reflectance=texture("checkerboard", color1=bitmap(), to_uv=WRAPPED))),
    "rectangle": scene(shape("rectangle", PAINTED, to_world=MIRRORED)),
    "rectangle-flipped": scene(
        shape("rectangle", PAINTED, flip_normals=True, to_world=moved("1", ("0, 1, 0", 160), "0, 1, 0"))
    ),
    "cube": scene(shape("cube", PAINTED, to_world=moved("0.9, 0.6, 0.7", ("0.48, 0.8, 0.36", 50), "0, 1.2, 0"))),
    "cube-mirrored": scene(shape("cube", PAINTED, to_world=moved("-0.7", ("0.48, 0.8, 0.36", 50), "0, 1.2, 0"))),
    "sphere": scene(
        shape("sphere", PAINTED, center=point(0.2, 0.5, 0), radius=1.4, to_world=moved("0.7", to="0, 0.7, 0"))
    ),
    "disk": scene(shape("disk", PAINTED, to_world=moved("1.2", ("0.48, 0.8, 0.36", 30), "0, 1.2, 0"))),
    "cylinder": scene(shape("cylinder", PAINTED, p0=point(-1, 0.6, 0.5), p1=point(1, 1.4, -0.5), radius=0.6)),
    "obj": mesh("obj", "blob.obj"),
    "obj-unflipped-uvs": mesh("obj", "blob.obj", flip_tex_coords=False),
    "obj-face-normals": mesh("obj", "blob.obj", face_normals=True),
    "obj-squeezed": mesh("obj", "blob.obj", SQUEEZED),
    "obj-mirrored": mesh("obj", "blob.obj", MIRRORED, flip_normals=True),
    "obj-mirrored-face-normals": mesh("obj", "blob.obj", MIRRORED, face_normals=True, flip_normals=True),
    "obj-long-axis": mesh("obj", "blob.obj", moved("0.8", ("1, 1, 0", 40), "0, 1.2, 0")),
    "obj-without-uvs": mesh("obj", "octahedron.obj", face_normals=True),
    "ply": mesh("ply", "blob.ply", SQUEEZED),
    "serialized": mesh("serialized", "blobs.serialized", shape_index=1),
    "instance": scene(
        GROUP
        + shape("instance", '<ref id="group"/>', to_world=moved("1", to="-1.2, 0.5, 0"))
        + shape("instance", '<ref id="group"/>', to_world=moved("1.3", ("0, 1, 0", -60), "0.8, 0.6, 0"))
    ),
    "area-sphere": scene(lights=shape("sphere", GLOW, center=point(-1.6, 1.5, 0.5), radius=0.6)),
    "area-disk": scene(lights=shape("disk", GLOW, to_world=aimed("-1.8, 1.5, -1", "0, 1, 1"))),
    "area-cylinder": scene(lights=shape("cylinder", GLOW, p0=point(-1.5, 0.1, 0), p1=point(-1.5, 2, 0), radius=0.3)),
    "area-mesh": scene(lights=shape("cube", GLOW, RED, to_world=moved("0.4", ("0, 1, 0", 30), "-1.5, 1, 0.5"))),
    "area-textured": scene(
        lights=shape("rectangle", emitter("area", radiance=bitmap()), to_world=aimed("-1.5, 1.1, -1", "0, 1.1, 1"))
    ),
    "area-spectrum": scene(
        lights=LAMP.replace('<rgb name="radiance" value="3, 2.6, 2"/>', '<spectrum name="radiance" value="4"/>')
    ),
    "point": scene(lights=emitter("point", position=point(-2, 3, 2), intensity=(20, 15, 10))),
    "spot": scene(
        lights=emitter(
            "spot", to_world=aimed("-2, 4, 3", "0, 0.5, 0"), intensity=40.0, cutoff_angle=25.0, beam_width=8.0
        )
    ),
    "spot-default": scene(lights=emitter("spot", to_world=aimed("2, 4, 3", "0, 0.5, 0"))),
    "directional": scene(lights=emitter("directional", direction=point(1, -2, -1.5), irradiance=(3, 2, 1))),
    "directional-turned": scene(lights=emitter("directional", to_world=aimed("2, 4, 3", "0, 0, 0"))),
    "constant": scene(lights=SKY),
    "envmap": scene(lights=emitter("envmap", filename="sky.exr", scale=1.5)),
    "envmap-turned": scene(lights=emitter("envmap", filename="sky.exr", to_world=moved("1", ("0.8, 0.48, 0.36", 110)))),
    "envmap-8-bit": scene(lights=emitter("envmap", filename="colors.png")),
    "perspective-default": scene(camera=sensor()),
    "perspective-focal-length": scene(camera=sensor(focal_length="28mm")),
    **{
        f"perspective-{axis}": scene(camera=sensor(fov=45.0, fov_axis=axis))
        for axis in ["y", "diagonal", "smaller", "larger"]
    },
    "perspective-principal-point": scene(
        camera=sensor(fov=42.0, principal_point_offset_x=0.2, principal_point_offset_y=-0.1)
    ),
    "perspective-clipped": scene(camera=sensor(fov=42.0, near_clip=3.95, far_clip=5.5)),
    "perspective-mirrored": scene(camera=sensor(fov=42.0, to_world=aimed("1, 2.2, 4.5", "0, 0.8, 0", "-1, 1, 1"))),
    "perspective-cropped": scene(
        camera=sensor(
            fov=45.0,
            fov_axis="y",
            film={
                "width": 64,
                "height": 40,
                "crop_offset_x": 20,
                "crop_offset_y": 4,
                "crop_width": 32,
                "crop_height": 24,
            },
        )
    ),
    "thinlens": scene(camera=sensor("thinlens", fov=42.0, aperture_radius=0.5, focus_distance=3.0)),
    "orthographic": scene(camera=sensor("orthographic", to_world=aimed("1, 2.2, 4.5", "0, 0.8, 0", "2, 1.6, 1"))),
    "filter-tent": filtered("tent", radius=1.5),
    # Mitsuba tabulates filters, which widens them by up to 3%. Much wider ones would show that.
    "filter-gaussian": filtered("gaussian"),
    "filter-mitchell": filtered("mitchell"),
    "filter-catmullrom": filtered("catmullrom"),
    "filter-lanczos": filtered("lanczos"),
    "direct-light": scene(max_depth=2),
    "emitters-only": scene(max_depth=1),
}


@pytest.fixture(scope="module")
def mi():
    mitsuba = pytest.importorskip("mitsuba")
    mitsuba.set_variant("scalar_rgb")
    mitsuba.set_log_level(mitsuba.LogLevel.Error)
    return mitsuba


def write_meshes(folder):
    """A lumpy ball as OBJ (quads, no normals), PLY (with normals) and the second mesh of a serialized file."""
    rows, columns = 25, 49
    v, u = np.meshgrid(np.linspace(0.01, 0.99, rows), np.linspace(0, 1, columns), indexing="ij")
    theta, phi = np.pi * v.ravel(), 2 * np.pi * u.ravel()
    normals = np.stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)], axis=1)
    positions = normals * (1 + 0.05 * np.cos(3 * theta))[:, None]
    uvs = np.stack([u.ravel(), v.ravel()], axis=1)
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).ravel()
    quads = np.stack([first, first + columns, first + columns + 1, first + 1], axis=1)
    triangles = np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]]).astype("<u4")

    lines = [f"v {x} {y} {z}" for x, y, z in positions] + [f"vt {s} {t}" for s, t in uvs]
    lines += ["f " + " ".join(f"{i}/{i}" for i in quad + 1) for quad in quads]
    (folder / "blob.obj").write_text("\n".join(lines) + "\n")
    (folder / "octahedron.obj").write_text(
        "v 1 0 0\nv 0 1 0\nv -1 0 0\nv 0 -1 0\nv 0 0 1\nv 0 0 -1\n"
        + "".join(f"f {i} {i % 4 + 1} 5\nf {i % 4 + 1} {i} 6\n" for i in range(1, 5))
    )

    header = ["ply", "format ascii 1.0", f"element vertex {len(positions)}"]
    header += [f"property float {name}" for name in ["x", "y", "z", "nx", "ny", "nz", "u", "v"]]
    header += [f"element face {len(triangles)}", "property list uchar int vertex_indices", "end_header"]
    lines = [" ".join(f"{number:.7f}" for number in row) for row in np.hstack([positions, normals, uvs])]
    (folder / "blob.ply").write_text("\n".join(header + lines + [f"3 {a} {b} {c}" for a, b, c in triangles]) + "\n")

    def serialized(scale):
        body = struct.pack("<I", 0x1002) + b"blob\0" + struct.pack("<QQ", len(positions), len(triangles))
        body += (positions * scale).astype("<f4").tobytes() + uvs.astype("<f4").tobytes() + triangles.tobytes()
        return struct.pack("<HH", 0x041C, 4) + zlib.compress(body)

    small, large = serialized(0.1), serialized(1)
    (folder / "blobs.serialized").write_bytes(small + large + struct.pack("<QQI", 0, len(small), 2))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, mi):
    folder = tmp_path_factory.mktemp("mitsuba")
    random = np.random.default_rng(1)
    y, x = np.meshgrid(*[(np.arange(32) + 0.5) * 2 * np.pi / 32] * 2, indexing="ij")
    normals = np.stack([0.5 * np.sin(2 * x), 0.5 * np.sin(y), np.ones_like(x)], axis=2)
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    images = {
        "colors.png": random.integers(40, 240, (4, 5, 3), dtype=np.uint8),
        "normals.png": np.round(127.5 * (normals + 1)).astype(np.uint8),
        "heights.exr": (0.5 + 0.3 * np.sin(2 * x) + 0.2 * np.cos(y)).astype(np.float32),
        "sky.exr": (0.1 + 2 * random.random((6, 12, 3)) ** 3).astype(np.float32),
    }
    for name, pixels in images.items():
        mi.Bitmap(pixels).write(str(folder / name))
    write_meshes(folder)
    return folder


def compare(mi, ours, theirs):
    loaded = mi.load_file(str(theirs))
    reference = np.stack([np.array(mi.render(loaded, seed=seed)) for seed in range(RUNS)])
    return bias_test(render_stack(restir.load(ours), RUNS, spp=SPP), reference, alpha=ALPHA, tolerance=0.005)


def marks(name):
    """All but the first case of a plugin are slow."""
    first = next(other for other in CASES if other.split("-")[0] == name.split("-")[0])
    return () if name == first else pytest.mark.slow


@pytest.mark.parametrize("name", [pytest.param(name, marks=marks(name)) for name in CASES])
def test_agrees_with_mitsuba(mi, folder, name):
    file = folder / f"{name}.xml"
    file.write_text(CASES[name])
    result = compare(mi, file, file)
    print(f"{name}: {result}")
    assert result.passed, str(result)


def test_a_small_change_to_the_subject_is_caught(mi, folder):
    (folder / "right.xml").write_text(material(METAL))
    (folder / "wrong.xml").write_text(material(METAL.replace('"0.3"', '"0.31"')))
    assert compare(mi, folder / "wrong.xml", folder / "right.xml").verdict == "fail"

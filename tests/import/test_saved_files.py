"""A pbrt scene as people really save it gives the same picture as a clean one."""

import gzip
import struct
import zlib

import numpy as np
import pytest

import restir

SCENE = """LookAt 0 0 3  0 0 0  0 1 0
Camera "perspective" "float fov" 45 # a comment
WorldBegin
LightSource "point" "point3 from" [1 1 2] "rgb I" [9 8 7]
Texture "t" "spectrum" "imagemap" "string filename" "{texture}" "string encoding" "linear"
Material "diffuse" "texture reflectance" "t"
Shape "plymesh" "string filename" "{mesh}"
"""
GREYS = np.array([[10, 200, 90], [255, 40, 130]])
CORNERS = [(-1, -1, 0, 0), (1, -1, 1, 0), (1, 1, 1, 1), (-1, 1, 0, 1)]


def png(channels=3, bits=8):
    texels = np.repeat(GREYS[..., None], channels, axis=2)
    if channels % 2 == 0:
        texels[..., -1] = 77  # a colour must not be multiplied by its alpha
    rows = texels.astype(">u1") if bits == 8 else (texels * 257).astype(">u2")
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", 3, 2, bits, {1: 0, 2: 4, 3: 2, 4: 6}[channels], 0, 0, 0),
        b"IDAT": zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks.items()
    )


def pfm():
    return b"Pf\n3 2\n-1\n" + (GREYS[::-1] / 255).astype("<f4").tobytes()


def ply(form="binary_little_endian", faces=((0, 1, 2), (0, 2, 3)), normal=1):
    vertices = [(x, y, 0, 0, 0, normal, u, v) for x, y, u, v in CORNERS]
    lines = ["ply", f"format {form} 1.0", "element vertex 4"]
    lines += [f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz", "u", "v")]
    lines += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header"]
    if form == "ascii":
        lines += [" ".join(map(str, row)) for row in vertices + [(len(face), *face) for face in faces]]
        return "\r\n".join(lines).encode("utf-8-sig")
    order = ">" if form == "binary_big_endian" else "<"
    body = b"".join(struct.pack(f"{order}8f", *row) for row in vertices)
    body += b"".join(struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in faces)
    return "\n".join([*lines, ""]).encode() + body


MESH = ("m.ply", ply())
TEXTURE = ("t.png", png())


def picture(folder, scene="s.pbrt", save=str.encode, mesh=MESH, texture=TEXTURE, written=None):
    text = SCENE.format(mesh=mesh[0], texture=written or texture[0])
    for name, data in [(scene, save(text)), mesh, texture]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return restir.render(folder / scene, size=(24, 24), spp=2)


VARIANTS = {
    "crlf and bom": {"save": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")},
    "gzip": {"scene": "s.pbrt.gz", "mesh": ("m.ply.gz", ply())},
    "spaces and accents": {"scene": "ma scène.PBRT", "texture": ("les été/à b.png", png())},
    "backslashes and case": {"texture": ("Maps/New.png", png()), "written": ".\\maps\\new.PNG"},
    "ascii ply": {"mesh": ("m.ply", ply("ascii"))},
    "big-endian ply": {"mesh": ("m.ply", ply("binary_big_endian"))},
    "quad": {"mesh": ("m.ply", ply(faces=[(0, 1, 2, 3)]))},
    "degenerate triangles": {"mesh": ("m.ply", ply(faces=[(0, 0, 0), (0, 1, 2), (1, 3, 1), (0, 2, 3)]))},
    "zero normals": {"mesh": ("m.ply", ply(normal=0))},
    "16-bit": {"texture": ("t.png", png(bits=16))},
    "grey": {"texture": ("t.png", png(channels=1))},
    "grey with alpha": {"texture": ("t.png", png(channels=2, bits=16))},
    "alpha": {"texture": ("t.png", png(channels=4))},
    "float": {"texture": ("t.pfm", pfm())},
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_same_picture(tmp_path, variant):
    clean = picture(tmp_path / "clean")
    assert clean.std() > 0.05
    np.testing.assert_allclose(picture(tmp_path / "saved", **VARIANTS[variant]), clean, rtol=1e-4, atol=1e-6)

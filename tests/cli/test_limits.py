"""Past a limit, and on files that lie, the refusal is quick, needs little memory, and names the file and the cause."""

import json
import resource
import struct
import subprocess
import zlib

import pytest

PLY_SCENE = 'WorldBegin\nShape "plymesh" "string filename" "mesh.ply"'
TRIANGLE = 'Shape "trianglemesh" "point3 P" [0 0 0 1 0 0 0 1 0] "integer indices" [0 1 2]\n'


def ply(vertices, faces, body=""):
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    faces = f"element face {faces}\nproperty list uchar int vertex_indices\n"
    return f"ply\nformat ascii 1.0\nelement vertex {vertices}\n{properties}{faces}end_header\n{body}"


def xml(body):
    return f'<scene version="3.0.0">{body}</scene>'


def gltf(**parts):
    return json.dumps({"asset": {"version": "2.0"}, **parts})


def png_header(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes(64))) + chunk(b"IEND", b"")


def job(**keys):
    return {"a.json": json.dumps({"scene": {"lights": [{"type": "point"}]}, **keys})}


SKY = {"a.json": json.dumps({"lights": [{"type": "environment", "file": "sky.png"}]})}
HISTOGRAM = {"histogram": {"start": 0, "end": 9, "bins": 2048}}
DOUBLING = {f"{i}.pbrt": f'Include "{i + 1}.pbrt"\n' * 2 for i in range(30)} | {"30.pbrt": ""}
FILM = 'Film "rgb" "integer xresolution" 60000 "integer yresolution" 60000\nWorldBegin'
COPIES = f'WorldBegin\nObjectBegin "o"\n{TRIANGLE * 5000}ObjectEnd\n' + 'ObjectInstance "o"\n' * 5000
SUBDIVIDED = "WorldBegin\n" + TRIANGLE.replace("trianglemesh", "loopsubdiv") + '"integer levels" 14'
DEFAULTS = "".join(f'<default name="v{i + 1}" value="$v{i}$v{i}"/>' for i in range(40))
SERIALIZED = struct.pack("<HH", 0x041C, 3) + zlib.compress(struct.pack("<IQQ", 0, 4 * 10**8, 4 * 10**8))
ACCESSOR = {
    "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4 * 10**8, "type": "VEC3"}],
    "bufferViews": [{"buffer": 0, "byteLength": 3}],
    "buffers": [{"uri": "data:;base64,AAAA", "byteLength": 3}],
}

# The first file is rendered. The message must hold each of the words.
CASES = {
    "image size": (job(size=[16000, 16000]), "a.json", "limit"),
    "bounces": (job(max_bounces=10**9), "a.json", "1024"),
    "a scene's bounces": ({"a.json": json.dumps({"render": {"max_bounces": 10**9}})}, "a.json", "1024"),
    "sequence": (job(frames=10**9), "a.json", "1000000"),
    "bins": (job(integrator="tof_path", settings={"histogram.bins": 10**6}), "a.json", "8192"),
    "histogram memory": (job(integrator="tof_path", settings=HISTOGRAM, size=[256, 256]), "histogram", "GB"),
    "JSON nesting": ({"a.json": "[" * 10**6}, "a.json", "256"),
    "pbrt film": ({"a.pbrt": FILM}, "a.pbrt", "limit"),
    "pbrt nesting": ({"a.pbrt": "WorldBegin\n" + "AttributeBegin\n" * 10**5}, "a.pbrt:", "256"),
    "pbrt cycle": ({"a.pbrt": 'Include "b.pbrt"', "b.pbrt": 'Include "a.pbrt"'}, "b.pbrt:1", "itself"),
    "pbrt includes": (DOUBLING, ".pbrt:", "100000"),
    "pbrt copies": ({"a.pbrt": COPIES}, "a.pbrt:", "20000000"),
    "pbrt subdivision": ({"a.pbrt": SUBDIVIDED}, "a.pbrt:", "100000000"),
    "pbrt index": ({"a.pbrt": "WorldBegin\n" + TRIANGLE.replace("1 2]", "1 7]")}, "a.pbrt:2", "7"),
    "pbrt number": ({"a.pbrt": "WorldBegin\nTranslate 1e999 0 0"}, "a.pbrt:2", "1e999"),
    "PLY count": ({"a.pbrt": PLY_SCENE, "mesh.ply": ply(4 * 10**8, 4 * 10**8)}, "mesh.ply", "400000000"),
    "PLY index": ({"a.pbrt": PLY_SCENE, "mesh.ply": ply(1, 1, "0 0 0\n3 0 0 9\n")}, "mesh.ply", "9"),
    "PLY number": ({"a.pbrt": PLY_SCENE, "mesh.ply": ply(1, 1, "0 nan 0\n3 0 0 0\n")}, "mesh.ply", "finite"),
    "XML nesting": ({"a.xml": xml('<bsdf type="twosided">' * 10**5 + "</bsdf>" * 10**5)}, "a.xml:1", "256"),
    "XML cycle": ({"a.xml": xml('<include filename="a.xml"/>')}, "a.xml:1", "itself"),
    "XML defaults": ({"a.xml": xml('<default name="v0" value="x"/>' + DEFAULTS)}, "a.xml:1", "limit"),
    "serialized count": (
        {"a.xml": xml('<shape type="serialized"><string name="filename" value="m"/></shape>'), "m": SERIALIZED},
        "m:",
        "cut short",
    ),
    "glTF count": ({"a.gltf": gltf(**ACCESSOR)}, "accessors[0]", "400000000"),
    "glTF cycle": ({"a.gltf": gltf(scenes=[{"nodes": [0]}], nodes=[{"children": [0]}])}, "nodes[0]", "ancestor"),
    "glTF depth": ({"a.gltf": gltf(nodes=[*({"children": [i + 1]} for i in range(5000)), {}])}, "a.gltf", "1024"),
    "OBJ index": ({"a.obj": "v 0 0 0\nf 1 1 2000000000\n"}, "a.obj:2", "2000000000"),
    "texture size": (SKY | {"sky.png": png_header(70000, 70000)}, "sky.png", "limit"),
    "texture that lies": (SKY | {"sky.png": png_header(30000, 30000)}, "sky.png", "damaged"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_within_2_gb(program, tmp_path, name):
    files, *words = CASES[name]
    for file, contents in files.items():
        (tmp_path / file).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    command = [program, "render", next(iter(files)), "--threads", "2"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False, preexec_fn=cap)
    assert done.returncode == 2, done.stderr
    assert all(word in done.stderr for word in words), done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(files)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.pbrt", 'Integrator "path" "integer maxdepth" 1000000000\nWorldBegin'),
        ("a.xml", xml('<integrator type="path"><integer name="max_depth" value="1000000000"/></integrator>')),
    ],
)
def test_a_foreign_depth_past_the_limit_counts_as_the_limit(program, tmp_path, file, text):
    (tmp_path / file).write_text(text)
    subprocess.run([program, "render", file, "--size=1x1", "--spp=1", "--stats=stats.json"], cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "stats.json").read_text())["job"]["max_bounces"] == 1024

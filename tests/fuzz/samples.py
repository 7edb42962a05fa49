"""Writes a small file of each format, with many features, into a folder. It prints the names of those to fuzz."""

import base64
import io
import json
import struct
import sys
from pathlib import Path

import numpy as np

DATA = Path(__file__).parents[2] / "data"
TRIANGLE = struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 1, 0)

PBRT = """LookAt 0 0 5 0 0 0 0 1 0
Camera "perspective" "float fov" 40 "float lensradius" 0.1 "float screenwindow" [-1 1 -1 1]
Film "rgb" "integer xresolution" 8 "integer yresolution" 8 "float iso" 100
PixelFilter "gaussian" "float xradius" 1.5
Sampler "halton" "integer pixelsamples" 4
Integrator "path" "integer maxdepth" 3
ColorSpace "srgb"
WorldBegin
LightSource "spot" "blackbody I" 3000 "point3 from" [0 1 0] "float coneangle" 20
LightSource "infinite" "spectrum L" [400 1 700 2]
LightSource "distant" "rgb L" [1 1 1] "point3 to" [1 0 0]
Texture "a" "spectrum" "checkerboard" "float uscale" 2
Texture "b" "spectrum" "scale" "texture tex" "a" "float scale" 0.5
MakeNamedMedium "m" "string type" "homogeneous" "rgb sigma_a" [1 1 1] "rgb sigma_s" [0 0 0]
MakeNamedMaterial "x" "string type" "conductor" "spectrum eta" "metal-Cu-eta" "float roughness" 0.1
MakeNamedMaterial "y" "string type" "coateddiffuse" "texture reflectance" "b"
Material "mix" "string materials" ["x" "y"] "float amount" 0.5
AttributeBegin
MediumInterface "m" ""
AreaLightSource "diffuse" "rgb L" [1 1 1] "bool twosided" true
Rotate 30 0 1 0 Scale 1 2 1 Translate 1 0 0 ReverseOrientation
Shape "trianglemesh" "point3 P" [0 0 0 1 0 0 0 1 0] "integer indices" [0 1 2] "point2 uv" [0 0 1 0 0 1]
AttributeEnd
ObjectBegin "o"
Shape "sphere" "float radius" 1 "float zmax" 0.5
Shape "loopsubdiv" "integer levels" 1 "point3 P" [0 0 0 1 0 0 0 1 0 0 0 1] "integer indices" [0 1 2 0 2 3 0 3 1]
Shape "bilinearmesh" "point3 P" [0 0 0 1 0 0 0 1 0 1 1 1]
ObjectEnd
ConcatTransform [1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1]
ObjectInstance "o"
Shape "plymesh" "string filename" "ascii.ply"
Shape "disk" Shape "cylinder" "float phimax" 90
"""

MITSUBA = """<scene version="3.0.0"><default name="n" value="8"/>
<integrator type="path"><integer name="max_depth" value="4"/></integrator>
<sensor type="thinlens"><float name="fov" value="40"/><float name="aperture_radius" value="0.1"/>
<transform name="to_world"><lookat origin="0,0,5" target="0,0,0" up="0,1,0"/></transform>
<film type="hdrfilm"><integer name="width" value="$n"/><rfilter type="tent"/></film></sensor>
<texture type="checkerboard" id="t"><transform name="to_uv"><scale value="2"/></transform></texture>
<bsdf type="twosided" id="a"><bsdf type="roughplastic"><ref name="diffuse_reflectance" id="t"/></bsdf></bsdf>
<bsdf type="blendbsdf" id="b"><float name="weight" value="0.5"/><ref id="a"/>
<bsdf type="mask"><bsdf type="conductor"><string name="material" value="Au"/></bsdf></bsdf></bsdf>
<shape type="shapegroup" id="g"><shape type="cube"><ref id="b"/></shape></shape>
<shape type="instance"><ref id="g"/><transform name="to_world"><rotate y="1" angle="9"/>
<matrix value="1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1"/><translate x="1"/></transform></shape>
<shape type="sphere"><point name="center" x="0" y="1" z="0"/><bsdf type="principled"/>
<emitter type="area"><spectrum name="radiance" value="400:1, 700:2"/></emitter></shape>
<shape type="obj"><string name="filename" value="scene.obj"/><boolean name="face_normals" value="true"/>
<bsdf type="dielectric"><string name="int_ior" value="water"/></bsdf></shape>
<emitter type="spot"><rgb name="intensity" value="1,2,3"/></emitter><emitter type="constant"/></scene>
"""

OBJ = """mtllib scene.mtl
o a
v 0 0 0 1 0 0
v 1 0 0 0 1 0
v 1 1 0 0 0 1
v 0.5 0.2 0 1 1 1
vt 0 0
vn 0 0 1
usemtl a
s 1
f 1/1/1 2/1/1 3/1/1 4/1/1
g b
usemtl b
f -1//1 -2//1 -3//1
"""
MTL = "newmtl a\nKd 1 0 0\nKs 1 1 1\nNs 20\nKe 1 1 1\nnewmtl b\nillum 7\nNi 1.5\nd 0.5\nTf 1 1 1\nPr 0.5\nPm 1\n"
PLY = """ply
format {} 1.0
element vertex 3
property float x
property float y
property float z
element face 1
property list uchar int vertex_indices
end_header
"""


def gltf():
    binary = TRIANGLE + struct.pack("<4H2f", 0, 1, 2, 0, 0, 1)
    spans = [(0, 36), (36, 6), (44, 8)]
    sparse = {"count": 1, "indices": {"bufferView": 1, "componentType": 5123}, "values": {"bufferView": 0}}
    glass = {"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_volume": {"thicknessFactor": 1}}
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": len(binary)}],
        "bufferViews": [{"buffer": 0, "byteOffset": start, "byteLength": size} for start, size in spans],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "sparse": sparse},
            {"bufferView": 1, "componentType": 5123, "count": 3, "type": "SCALAR"},
            {"bufferView": 2, "componentType": 5126, "count": 2, "type": "SCALAR"},
            {"bufferView": 0, "componentType": 5126, "count": 2, "type": "VEC3", "byteOffset": 0},
        ],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 1]}, "extensions": glass}],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 0}, "indices": 1, "material": 0, "mode": 4}]}
        ],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}],
        "extensions": {"KHR_lights_punctual": {"lights": [{"type": "spot", "spot": {}}]}},
        "nodes": [
            {"children": [1, 2], "rotation": [0, 0, 0, 1], "camera": 0},
            {"mesh": 0, "extensions": copies},
            {"extensions": {"KHR_lights_punctual": {"light": 0}}},
        ],
        "animations": [
            {
                "samplers": [{"input": 2, "output": 3, "interpolation": "LINEAR"}],
                "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
            }
        ],
        "scenes": [{"nodes": [0]}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(binary), b"BIN") + binary
    document["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64.b64encode(binary).decode()
    return {
        "scene.gltf": json.dumps(document),
        "scene.glb": struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks,
    }


def samples():
    array = io.BytesIO()
    np.save(array, np.ones((2, 2, 3), np.float32))
    job = {"scene": "scene.pbrt", "settings": {"a": {"b": 1}}, "size": [8, 8], "display": {"bloom": True}, "spp": 2}
    return gltf() | {
        "scene.pbrt": PBRT,
        "scene.xml": MITSUBA,
        "scene.obj": OBJ,
        "scene.mtl": MTL,
        "scene.json": (DATA / "bias-room.json").read_text(),
        "job.json": json.dumps(job | {"output": ["a.exr"], "filter": "box", "defines": {"n": 1}, "aov": "depth"}),
        "ascii.ply": PLY.format("ascii") + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n",
        "binary.ply": PLY.format("binary_little_endian").encode() + TRIANGLE + struct.pack("<B3i", 3, 0, 1, 2),
        "mesh.shape": struct.pack("<I2sQQ", 0x1000, b"a", 3, 1) + TRIANGLE + struct.pack("<3I", 0, 1, 2),
        "png.rows": struct.pack(">II5B", 2, 2, 8, 2, 0, 0, 0) + bytes([4, 1, 2, 3, 4, 5, 6] * 2),
        "image.npy": array.getvalue(),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, contents in samples().items():
        (folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        print(name)
    shape = '<shape type="serialized"><string name="filename" value="mesh.serialized"/></shape>'
    (folder / "serialized.xml").write_text(f'<scene version="3.0.0">{shape}</scene>')

"""A texture or a mesh gives the same picture however it was saved."""

import numpy as np
import pytest
from PIL import Image

import restir

SCENE = """<scene version="3.0.0">
  <sensor type="orthographic"><transform name="to_world"><lookat origin="0,0,2" target="0,0,0" up="0,1,0"/></transform>
  </sensor>
  <shape type="obj">
    <string name="filename" value="card.obj"/>
    <bsdf type="diffuse">
      <texture type="bitmap" name="reflectance">
        <string name="filename" value="$image"/><string name="filter_type" value="nearest"/>
      </texture>
    </bsdf>
  </shape>
  <emitter type="directional"><vector name="direction" z="-1"/><float name="irradiance" value="3.14159265"/></emitter>
</scene>"""
CORNERS = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
QUAD = "f 1/1 2/2 3/3 4/4\n"
CODES = np.array([[255, 60], [120, 200]], dtype=np.uint8)
LINEAR = ((CODES / 255 + 0.055) / 1.055) ** 2.4
GREY = Image.fromarray(CODES)


def with_alpha(mode):
    image = GREY.convert(mode)
    image.putalpha(30)
    return image


def picture(folder, image, faces=QUAD):
    (folder / "card.obj").write_text(CORNERS + faces)
    (folder / "scene.xml").write_text(SCENE)
    scene = restir.load(folder / "scene.xml", defines={"image": image})
    return restir.render(scene, size=(2, 2), spp=1, filter="center")


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("grey.png", GREY),
        ("rgb.png", GREY.convert("RGB")),
        ("grey-alpha.png", with_alpha("LA")),
        ("rgba.png", with_alpha("RGBA")),
        ("palette.png", GREY.convert("RGB").quantize(4)),
        ("16-bit.png", Image.fromarray(CODES.astype(np.uint16) * 257)),
        ("float.tif", Image.fromarray(LINEAR.astype(np.float32))),
        ("float.pfm", Image.fromarray(LINEAR.astype(np.float32))),
        ("cmyk.tif", GREY.convert("RGB").convert("CMYK")),
        ("grey.tga", GREY),
        ("rgba.tga", with_alpha("RGBA")),
        ("rgb.bmp", GREY.convert("RGB")),
        ("palette.gif", GREY),
    ],
)
def test_textures(tmp_path, name, image):
    image.save(tmp_path / name)
    np.testing.assert_allclose(picture(tmp_path, name), np.dstack([LINEAR] * 3), rtol=1e-4)


def test_one_bit_and_jpeg_textures(tmp_path):
    Image.fromarray(CODES > 150).save(tmp_path / "bits.png")
    np.testing.assert_allclose(picture(tmp_path, "bits.png")[..., 0], CODES > 150, rtol=1e-4)
    for mode in ["L", "RGB", "CMYK"]:
        GREY.resize((32, 32), Image.NEAREST).convert("RGB").convert(mode).save(tmp_path / "a.jpg", quality=100)
        np.testing.assert_allclose(picture(tmp_path, "a.jpg"), np.dstack([LINEAR] * 3), atol=0.01)


@pytest.mark.parametrize(
    "faces",
    [
        "f 1/1 2/2 3/3\nf 1/1 3/3 4/4\n",
        "f 1/1 1/1 2/2\nf 3/3 3/3 3/3\n" + QUAD,
        "vn 0 0 0\nf 1/1/1 2/2/1 3/3/1 4/4/1\n",
        "vn 0 0 7\nf 1/1/1 2/2/1 3/3/1\nf 1/1 3/3 4/4\n",
    ],
    ids=["triangles", "degenerate", "zero normals", "some normals"],
)
def test_meshes(tmp_path, faces):
    GREY.save(tmp_path / "a.png")
    np.testing.assert_allclose(picture(tmp_path, "a.png", faces), np.dstack([LINEAR] * 3), rtol=1e-4)

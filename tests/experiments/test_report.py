"""The report in a real browser, the paper's figure, and the tables."""

import io
import json
import re
import shutil
import zlib

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import sync_playwright

import restir
from restir.studies.report.insets import choose_insets

AWKWARD = '_50% <b id="x">R&D</b> $\\alpha^{$ #1 ~[a]'
DISPLAY = {"exposure": 1, "bloom": 0.1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    scene = {"name": AWKWARD, "scene": restir.example("cave"), "size": [64, 40], "frames": 3, "display": DISPLAY}
    methods = [{"name": AWKWARD, "integrator": "direct"}, {"name": "ReSTIR", "integrator": "restir_di"}]
    methods.append({"name": "Filtered", "integrator": "restir_di", "denoise": "temporal"})
    study = {"scenes": [scene], "methods": methods, "protocol": {"type": "realtime", "history": 2, "spp": 1}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RESTIR_CACHE", str(folder / "cache"))
        restir.compare(study | {"reference": {"spp": 8}, "seeds": 2}, folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, folder, tmp_path):
    """The report, alone in a folder and offline. It must neither fail nor ask for anything."""
    page = browser.new_page(viewport={"width": 678, "height": 900}, offline=True)
    faults = []
    page.on("pageerror", faults.append)
    page.goto(f"file://{shutil.copy(folder / 'report.html', tmp_path)}")
    page.on("request", lambda request: request.url.startswith("data:") or faults.append(request.url))
    page.add_style_tag(content=".stage { width: 640px; }")
    page.wait_for_function("document.querySelector('canvas').width == 640")
    yield page
    page.close()
    assert not faults


def on_canvas(page):
    """One value for each block of 10 x 10, which is a pixel of the image until it is zoomed."""
    page.wait_for_selector(".viewer[aria-busy=false]")
    values = page.evaluate("""() => {
        const data = document.querySelector("canvas").getContext("2d").getImageData(0, 0, 640, 400).data;
        return Array.from({length: 40 * 64}, (_, i) => 4 * ((10 * (i >> 6) + 5) * 640 + 10 * (i & 63) + 9))
            .flatMap((at) => [...data.slice(at, at + 3)]);
    }""")
    return np.reshape(values, (40, 64, 3))


def test_the_viewer_wipes_flips_exposes_and_zooms(page, folder):
    results = restir.load_results(folder)

    def shown(method, stops=0):
        return 255 * restir.display(results.image(AWKWARD, method), **DISPLAY | {"exposure": 1 + stops})

    def shows(expected):
        return np.abs(on_canvas(page) - expected).max() < 1.5

    first, last = shown(AWKWARD), shown("Filtered")
    assert shows(np.hstack([first[:, :32], last[:, 32:]]))
    page.locator("canvas").scroll_into_view_if_needed()
    box = page.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + 320, box["y"] + 200)
    page.mouse.down()
    page.mouse.move(box["x"] + 100, box["y"] + 200)
    page.mouse.up()
    assert shows(np.hstack([first[:, :10], last[:, 10:]]))

    page.uncheck("[name=wipe]")
    assert shows(first) and not shows(last)
    page.click("[name=flip]")
    assert shows(last)
    page.locator("canvas").press("4")
    page.fill("[name=exposure]", "-2")
    assert shows(shown(None, -2))
    page.click("[name=in]")
    assert shows(shown(None, -2)[10:30, 16:48].repeat(2, axis=0).repeat(2, axis=1))

    page.locator("canvas").dblclick()
    page.click("[data-layer=error] [data-method='1']")
    assert shows(np.asarray(PIL.Image.open(folder / "figures/scene0-method1-error.png")))


def test_the_page_holds_every_part_and_names_stay_text(page, folder):
    assert page.inner_text("h2") == AWKWARD and page.locator("#x").count() == 0
    assert (
        page.evaluate("Promise.all([...document.images].map((image) => image.decode())).then((all) => all.length)") > 10
    )
    layers = page.locator("[data-layer]").evaluate_all("(all) => all.map((one) => one.dataset.layer)")
    assert {"error", "flip", "z", "audit-confidence"} <= set(layers)
    assert page.locator(".bar span[title^=denoise]").count() == 1 and page.locator(".bar").count() == 3
    row = restir.load_results(folder).row(AWKWARD, "Filtered")
    line = page.locator("table.errors tr", has_text="Filtered").inner_text()
    assert "biased" in line and f"{row['ratios']['relmse']:#.3g}".rstrip(".") + "×" in line
    assert "not charged" in page.inner_text("body")

    page.evaluate("document.querySelector('video').play()")
    video = page.locator("video").evaluate("(video) => [video.videoWidth, video.videoHeight, video.duration]")
    assert video == pytest.approx([2 * 256, 2 * (160 + 24), 3 / 30], abs=0.002)


def pdf_images(file):
    """The pixels of each image in a PDF. matplotlib stores them as PNG data, bottom row first."""
    images = []
    for head, stream in re.findall(
        rb"(?s)\d+ 0 obj\n(<<(?:(?!endobj).)*?>>)\nstream\n(.*?)\nendstream", file.read_bytes()
    ):
        if b"/Subtype /Image" in head and b"/ColorSpace /DeviceRGB" in head:
            width, height = (int(re.search(rb"/%b (\d+)" % key, head)[1]) for key in (b"Width", b"Height"))
            assert b"/FlateDecode" in head and zlib.decompress(stream)
            images.append(np.asarray(PIL.Image.frombytes("RGB", (width, height), stream, "zip", "RGB"))[::-1])
    return images


def test_a_report_is_restyled_without_rendering_and_its_insets_are_lossless(cli, folder, save, tmp_path):
    out = shutil.copytree(folder, tmp_path / "out", ignore=shutil.ignore_patterns("runs"))
    style = save("style.json", {"width": 9, "methods": ["ReSTIR", AWKWARD], "insets": [[5, 3, 40, 30]]})
    cli("report", "out", "--style", style, "--set", "width=4", "--set", "display.exposure=3")
    assert not (out / "runs").exists() and not (tmp_path / "cache").exists()
    assert (out / "results.json").read_bytes() == (folder / "results.json").read_bytes()
    assert PIL.Image.open(out / "figures/scene0-figure.png").width == 4 * 300

    image = restir.display(restir.load_results(out).image(AWKWARD, "ReSTIR"), **DISPLAY | {"exposure": 3})
    inset = np.floor(255 * image[3:33, 5:45] + 0.5)
    assert any(np.array_equal(one, inset) for one in pdf_images(out / "figures/scene0-figure.pdf"))
    assert "did you mean 'ReSTIR'" in cli("report", "out", "--set", 'methods=["ReSTIRR"]', status=2).stderr


def test_automatic_insets_find_where_the_methods_differ():
    reference = np.random.default_rng(0).random((60, 90, 3), np.float32)
    worse = reference.copy()
    worse[40:50, 10:20] += 0.5
    worse[5:15, 70:80] += 0.2
    assert choose_insets([reference, worse], reference, 2, 10) == [(70, 5, 10, 10), (10, 40, 10, 10)]


def test_every_table_has_the_same_numbers_and_plain_names(folder):
    import pandas

    results = restir.load_results(folder)
    table = results.to_pandas()
    assert list(table["method"]) == [AWKWARD, "ReSTIR", "Filtered"]
    assert list(table["relmse"]) == [row["relmse"] for row in json.loads((folder / "results.json").read_text())["rows"]]
    columns = ["method", "relmse", "flicker_ratio", "flip_low", "biased"]
    pandas.testing.assert_frame_equal(pandas.read_csv(folder / "results.csv")[columns], table[columns])
    assert len(results.to_pandas(runs=True)) == 3 * 2 * 3

    latex = (folder / "results.tex").read_text()
    assert r"\_50\% \textless{}b" in latex and r"R\&D" in latex
    assert r"\$\textbackslash{}alpha\textasciicircum{}\{\$ \#1 \textasciitilde{}{[}a{]}" in latex
    assert {line.replace(r"\&", "").count("&") for line in latex.splitlines() if line.endswith(r"\\")} == {6}

    notebook = results._repr_html_()
    assert "&lt;b id=" in notebook and '<img src="data:image/png' in notebook
    assert results.sequence(AWKWARD, "ReSTIR").shape == (3, 40, 64, 3)
    assert PIL.Image.open(io.BytesIO(results.sequence(AWKWARD)._repr_png_())).size == (64, 40)

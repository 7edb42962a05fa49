"""`restir diff`, `info` and `integrators`, and the manual's page that comes from the last."""

import json
from pathlib import Path

import numpy as np
import pytest

import restir
from restir import manual


def test_diff_prints_every_metric(cli, tmp_path):
    np.save(tmp_path / "a.npy", np.full((2, 3, 3), 0.75))
    restir.write(tmp_path / "b.exr", np.full((2, 3, 3), 0.5))
    metrics = json.loads(cli("diff", "a.npy", "b.exr", "--json", "--tonemap", "clamp", "--exposure", 1).stdout)
    expected = {"mse": 0.0625, "display_mse": 0, "relmse": 0.0625 / 0.26, "nmse": 0.25, "mape": 0.25 / 0.505}
    assert metrics == pytest.approx(expected)
    assert cli("diff", "a.npy", "b.exr").stdout.split()[::2] == sorted(expected)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("wide.npy", "3x2 and the reference is 4x2"),
        ("a.png", "display values"),
        ("cut.exr", "cut.exr"),
        ("no.exr", "no such"),
    ],
)
def test_diff_refuses_what_it_cannot_compare(cli, tmp_path, other, message):
    for name in ("a.exr", "a.png"):
        restir.write(tmp_path / name, np.ones((2, 3, 3)))
    restir.write(tmp_path / "wide.npy", np.ones((2, 4, 3)))
    (tmp_path / "cut.exr").write_bytes((tmp_path / "a.exr").read_bytes()[:-9])
    error = cli("diff", "a.exr", other, status=2).stderr
    assert message in error and error.count("\n") == 1


def test_info_counts_what_a_job_renders(cli, save, room):
    job = save("job.json", {"scene": room, "lights": [{"type": "distant", "direction": [0, -1, 0]}]})
    facts = json.loads(cli("info", job, "--json").stdout)
    assert (facts["instances"], facts["triangles"], facts["animated"]) == (3, 4, False)
    assert [facts["lights"][kind] for kind in ("area", "point", "distant", "spot")] == [1, 1, 1, 0]
    assert "area 1, distant 1" in cli("info", job).stdout


def test_integrators_lists_names_and_settings(cli):
    listed = {one["name"]: one for one in json.loads(cli("integrators", "--json").stdout)}
    assert listed == restir.integrators()
    assert all(name in cli("integrators").stdout for name in ("path", "direct", "ris", "restir_di"))
    text = cli("integrators", "restir_di").stdout
    assert all(setting["help"] in text for setting in listed["restir_di"]["settings"])


def test_an_unknown_command_names_the_nearest(cli):
    assert "did you mean 'render'?" in cli("rendre", status=2).stderr


def test_the_manual_of_integrators_is_current():
    page = Path(__file__).parents[2] / "docs" / "integrators.md"
    assert page.read_text() == manual.integrators_page(), f"run: {manual.COMMAND}"

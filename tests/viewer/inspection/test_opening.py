import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import gsjepa
from gsviewer.inspection.preferences import recall, remember
from gsviewer.inspection.upright import guess_up


@pytest.mark.parametrize(
    ("name", "up"),
    [
        ("sequences/tiger", "+y"),
        ("sequences/monkey", "-y"),
        ("captures/plant.splat", "-y"),
        ("captures/guitar.compressed.ply", "-y"),
        ("captures/skull.sog", "-y"),
        ("captures/playbot", "-y"),
        ("formats/angel_old_layout.compressed.ply", "+y"),
    ],
)
def test_real_scenes_open_upright(data, name, up):
    assert guess_up(gsjepa.open(data / name)[0]) == up


def turned(*outline):
    """Flat Gaussians on the surface that an outline of (radius, y) sweeps about y."""
    random, corners = np.random.default_rng(0), np.array(outline, float)
    side, along = random.integers(len(corners) - 1, size=3000), random.random((3000, 1))
    step, angle = np.diff(corners, axis=0)[side], random.uniform(0, 2 * np.pi, 3000)
    (radius, y), tilt = (corners[side] + along * step).T, np.arctan2(step[:, 0], step[:, 1])
    quats = Rotation.from_euler("YX", np.stack([angle, tilt], 1)).as_quat(scalar_first=True)
    means = np.stack([radius * np.sin(angle), y, radius * np.cos(angle)], 1)
    return gsjepa.Gaussians(means, quats, np.tile([0.1, 0.1, 0.005], (3000, 1)))


@pytest.mark.parametrize(
    ("outline", "up"),
    [
        pytest.param([(2, 0), (2, 4), (0.5, 4), (0.5, 9), (0, 10)], "+y", id="statue turned upright"),
        pytest.param([(2, 0), (2, -4), (0.5, -4), (0.5, -9), (0, -10)], "-y", id="statue"),
        pytest.param([(0.5, 0), (0.5, -9), (4, -9), (4, -10), (0, -10)], "-y", id="table"),
        pytest.param([(0, 0), (2, 0), (2.4, -8)], "-y", id="cup"),
        pytest.param([(0, 0), (3, 0), (20, -3), (20, -12)], "-y", id="courtyard"),
    ],
)
def test_only_an_open_base_turns_a_capture_over(outline, up):
    assert guess_up(turned(*outline)) == up


@pytest.mark.parametrize(("unit", "offset"), [(1e-3, 0), (1e3, 0), (1, 1e5)])
def test_any_units_open_well_framed_despite_a_floater(inspect, bodies, unit, offset):
    g = bodies()[0]
    means = g.means.double() * unit + offset
    means[0] += 1e4 * unit
    rows = inspect(g.replace(means=means, scales=g.scales * unit)).stage.exposure.value.pictures[0].rows
    assert set(rows[rows >= 0] // 40) == {0, 1, 2}
    assert np.ptp(np.flatnonzero((rows >= 0).any(0))) > 120


def test_the_up_axis_is_remembered_for_its_scene_alone(inspect, folder):
    first = inspect(folder)
    usual = first.session.orbit.value.up
    first.navigation.choose_up("+z")
    first.session.jobs.wait()
    assert inspect(folder).session.orbit.value.up == "+z"
    assert inspect(folder, up="-x").session.orbit.value.up == "-x"
    assert inspect(folder / "frame_0.ply").session.orbit.value.up == usual != "+z"


@pytest.mark.parametrize(("first", "second"), [("-y", "+y"), ("+y", "-y"), ("-z", "+z")])
def test_the_next_up_axis_turns_the_scene_over_and_then_tries_the_others(inspect, bodies, first, second):
    inspector, ups = inspect(bodies()[0], up=first), []
    for _ in range(6):
        inspector.navigation.next_up()
        ups.append(inspector.session.orbit.value.up)
    assert (ups[0], ups[-1], len(set(ups))) == (second, first, 6)


@pytest.mark.parametrize("damage", [b"", b"[1]", b'{"sections": {"up": 3}}', b"\xff\xfe\x00"])
def test_damaged_preferences_are_forgotten(tmp_path, damage):
    remember("up", "scene", "+z")
    (tmp_path / "settings" / "preferences.json").write_bytes(damage)
    assert recall("up", "scene") is None
    remember("up", "scene", "-z")
    assert recall("up", "scene") == "-z"

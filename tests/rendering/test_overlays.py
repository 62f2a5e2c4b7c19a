import numpy as np
import pytest

from gsjepa import InputError
from gsviewer.rendering import STYLES, Arrows, Axes, Lines, Orbit, Points, axis_gizmo, render

RED = (1, 0, 0)


@pytest.fixture
def ink(balls, ahead):
    """Draws overlays alone, in 0..1."""
    return lambda *overlays, camera=ahead: render(balls([]), camera, overlays=overlays).rgb / 255


@pytest.mark.parametrize("width", [1, 2.5, 6])
@pytest.mark.parametrize("angle", [0, 0.3, 0.8, 2])
def test_a_line_has_the_ink_of_its_area_and_soft_edges(ink, width, angle):
    middle, end = np.array([0, 0, 1]), np.array([0.3 * np.cos(angle), 0.3 * np.sin(angle), 0])
    red = ink(Lines(middle - end, middle + end, width=width))[..., 0]
    assert red.sum() == pytest.approx(60 * width + np.pi * width**2 / 4, rel=0.05)
    assert angle == 0 or ((red > 0.1) & (red < 0.9)).sum() > 40


@pytest.mark.parametrize("style", STYLES)
def test_gaussians_hide_what_is_behind_them_unless_it_is_on_top(balls, ahead, style):
    g = balls([0, 0, 3], 0.3, colors=[[0, 1, 0]])

    def middle(depth, **options):
        line = Lines([-1, 0, depth], [1, 0, depth], RED, width=3, **options)
        picture = render(g, ahead, style, overlays=[line])
        assert picture.rows[40, 50] == 0
        return picture.rgb[40, 50].tolist()

    assert middle(2) == middle(4, on_top=True) == [255, 0, 0]
    assert middle(4) == [0, 255, 0]


def test_a_translucent_line_blends_between_translucent_splats(balls, ahead):
    g = balls([[0, 0, 2], [0, 0, 4]], opacities=[0.4, 0.5], colors=[[0, 1, 0], [0, 0, 1]])
    line = Lines([-1, 0, 3], [1, 0, 3], (1, 0, 0, 0.5), alpha=0.5, width=3)
    expected = 255 * np.array([0.6 * 0.25, 0.4, 0.6 * 0.75 * 0.5])
    np.testing.assert_allclose(
        render(g, ahead, renderer="cpu", overlays=[line]).rgb[40, 50], expected, atol=1
    )


def test_depth_along_a_line_follows_perspective(balls, ahead):
    wall = balls([0, 0, 3], colors=[[0, 1, 0]]).replace(scales=[[50, 50, 1e-3]])
    line = Lines([-0.4, 0, 1], [2.4, 0, 9], RED, width=3)  # meets the wall at x = 0.3: pixel 60.5
    red = render(wall, ahead, "ellipsoids", overlays=[line]).rgb[40, :, 0]
    assert red[11:60].all() and not red[61:].any()


def test_the_nearer_of_two_lines_wins_whatever_their_order(ink):
    near, far = Lines([-1, 0, 2], [1, 0, 2], RED, width=3), Lines([0, -2, 1], [0, 2, 9], (0, 1, 0), width=3)
    assert ink(near, far)[40, 50].tolist() == ink(far, near)[40, 50].tolist() == [1, 0, 0]


def test_lines_are_cut_at_the_camera_and_bad_ones_left_out(ink):
    red = ink(Lines([0.1, 0, 1], [0.1, 0, -5], width=3))[40, :, 0]
    assert red[60:].all() and not red[:58].any()
    bad = [[np.nan, 0, 1], [0, np.inf, 1], [0, 0, -1], [1e30, 1e30, 1]]
    assert not ink(Lines(bad, bad), Arrows(bad, bad), Points(bad), Lines([], [], np.zeros((0, 3)))).any()


def test_an_arrow_has_its_head_at_its_end(ink):
    red = ink(Arrows([-0.3, 0, 1], [0.3, 0, 1], head=12))[:38, :, 0]
    assert red[:, 66:80].any() and not red[:, :66].any() and not red[:, 80:].any()


def test_markers_differ_and_keep_their_size_in_pixels(ink):
    shapes = ["disc", "ring", "square", "diamond", "triangle", "plus", "cross"]
    pictures = [ink(Points([0, 0, 1], size=20, shape=shape))[..., 0] for shape in shapes]
    assert len({picture.tobytes() for picture in pictures}) == len(shapes)
    assert pictures[0].sum() == pytest.approx(np.pi * 100, rel=0.02)
    assert pictures[1].sum() == pytest.approx(np.pi * 20 * 1.5, rel=0.02)
    np.testing.assert_array_equal(pictures[2], ink(Points([0, 0, 50], size=20, shape="square"))[..., 0])


def test_axes_run_along_the_columns_of_their_pose(ink):
    pose = [[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 2], [0, 0, 0, 1]]
    rgb = ink(Axes(pose, 0.5))
    assert (rgb[60, 50].argmax(), rgb[40, 30].argmax()) == (0, 1)
    assert not rgb[68:].any()


def test_the_gizmo_shows_which_way_is_up(ink):
    camera = Orbit(target=(1e6, 0, 0), up="+z").viewed_from("front").camera(200, 150)
    rgb = ink(*axis_gizmo(camera), camera=camera)
    assert (rgb[95, 39].argmax(), rgb[110, 55].argmax()) == (2, 0)
    assert not rgb[:, 80:].any()


@pytest.mark.parametrize(
    "overlay", [Points(np.ones((3, 3)), np.ones((2, 3))), Points([0, 0, 1], shape="star")]
)
def test_a_bad_overlay_is_refused(ink, overlay):
    with pytest.raises(InputError):
        ink(overlay)

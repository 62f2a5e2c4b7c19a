import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from plyfile import PlyData
from torch.testing import assert_close

import gsjepa
from gsjepa import InputError


@given(st.randoms(), st.integers(0, 3), st.integers(0, 30), st.sampled_from(["<", ">", "text"]))
def test_any_column_order_type_and_encoding_gives_the_same(
    tmp_path_factory, cloud, ply_columns, write_ply, assert_same, random, degree, count, encoding
):
    labels = np.arange(count, dtype=random.choice(["u1", "i2", "i4"]))
    g = cloud(count, degree=degree, extras={"label": labels})
    columns = [(name, values.astype(random.choice(["f4", "f8"]))) for name, values in ply_columns(g).items()]
    columns.append(("label", labels))
    random.shuffle(columns)
    options = {"text": True} if encoding == "text" else {"byte_order": encoding}
    path = tmp_path_factory.getbasetemp() / "сцена [1] 場面.PLY"
    write_ply(path, dict(columns), comments=["end_header is not here", "property float x"], **options)
    assert_same(gsjepa.open(path)[0], g)


def test_a_file_large_enough_for_threads_keeps_its_row_order(
    tmp_path, cloud, ply_columns, write_ply, assert_same
):
    g = cloud(40_003, degree=3)
    assert_same(gsjepa.open(write_ply(tmp_path / "a.ply", ply_columns(g)))[0], g)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: "\ufeff" + text.rstrip(),
    ],
)
def test_text_as_editors_save_it(tmp_path, cloud, ply_columns, write_ply, assert_same, change):
    path = write_ply(tmp_path / "a.ply", ply_columns(cloud()), text=True)
    path.write_bytes(change(path.read_text()).encode())
    assert_same(gsjepa.open(path)[0], cloud())


@pytest.mark.parametrize(("claimed", "cause"), [(21, "ends after 20 of 21"), (19, "more rows than the 19")])
def test_text_whose_count_is_wrong_is_refused(tmp_path, cloud, ply_columns, write_ply, claimed, cause):
    path = write_ply(tmp_path / "a.ply", ply_columns(cloud()), text=True)
    path.write_text(path.read_text().replace("vertex 20", f"vertex {claimed}"))
    with pytest.raises(InputError, match=cause):
        gsjepa.open(path)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
@pytest.mark.parametrize("activated", [False, True])
def test_activated_values_are_told_from_logarithms_in_any_unit(
    tmp_path, cloud, ply_columns, write_ply, unit, activated
):
    g = cloud(50)
    g = g.replace(means=g.means * unit, scales=g.scales * unit)
    columns = ply_columns(g)
    if activated:
        columns |= {"opacity": g.opacities.numpy()} | {f"scale_{i}": g.scales[:, i].numpy() for i in range(3)}
    read = gsjepa.open(write_ply(tmp_path / "a.ply", columns))[0]
    assert_close((read.scales, read.opacities), (g.scales, g.opacities))
    assert ("without logit and log" in " ".join(read.notes)) == activated


def test_activated_values_that_are_all_alike_are_told_too(tmp_path, cloud, ply_columns, write_ply):
    columns = ply_columns(cloud().replace(means=cloud().means * 100))
    columns |= {name: np.full(20, 0.1, "f4") for name in ("opacity", "scale_0", "scale_1", "scale_2")}
    assert_close(gsjepa.open(write_ply(tmp_path / "a.ply", columns))[0].scales, torch.full((20, 3), 0.1))


def test_more_data_than_the_header_says_is_noted(tmp_path, cloud, ply_columns, write_ply):
    path = write_ply(tmp_path / "a.ply", ply_columns(cloud()))
    path.write_bytes(path.read_bytes().replace(b"vertex 20", b"vertex 19"))
    assert "56 bytes longer" in gsjepa.open(path)[0].notes[0]


def test_scales_alone_may_be_activated(tmp_path, cloud, ply_columns, write_ply, assert_same):
    g = cloud(50)
    columns = ply_columns(g) | {f"scale_{i}": g.scales[:, i].numpy() for i in range(3)}
    read = gsjepa.open(write_ply(tmp_path / "a.ply", columns))[0]
    assert_same(read, g)
    assert "without log" in read.notes[0]


def test_two_scales_are_discs_that_can_be_inverted(tmp_path, cloud, ply_columns, write_ply):
    columns = ply_columns(cloud())
    del columns["scale_2"]
    read = gsjepa.open(write_ply(tmp_path / "a.ply", columns))[0]
    assert_close(read.scales[:, :2], cloud().scales[:, :2])
    assert (read.scales[:, 2] < 0.02 * read.scales[:, :2].amin(1)).all()
    assert not torch.linalg.cholesky_ex(read.covars).info.any()


def test_infinite_opacity_is_valid_and_nan_is_not(tmp_path, cloud, ply_columns, write_ply):
    columns = ply_columns(cloud())
    columns["opacity"][0], columns["y"][3], columns["scale_1"][7] = np.inf, np.nan, np.inf
    read = gsjepa.open(write_ply(tmp_path / "a.ply", columns))[0]
    assert read.opacities[0] == 1
    assert (~read.valid).nonzero().flatten().tolist() == [3, 7]
    assert "2 of 20" in read.notes[0]


@pytest.mark.parametrize(("kind", "full"), [("u1", 255), ("u2", 65535), ("f4", 1), ("f4", 255)])
def test_points_are_sized_by_their_spacing(tmp_path, write_ply, kind, full):
    x, y = np.mgrid[:10, :10].reshape(2, -1).repeat(2, 1) * 5.0  # each point twice
    colors = {"red": np.full(200, full, kind), "green": np.zeros(200, kind), "blue": np.zeros(200, kind)}
    read = gsjepa.open(write_ply(tmp_path / "a.ply", {"x": x, "y": y, "z": 0 * x} | colors))[0]
    assert ((read.scales > 1) & (read.scales < 2.5)).all()
    assert (read.colors == torch.tensor([1.0, 0, 0])).all()
    assert "point cloud" in read.notes[0]


def test_a_missing_column_is_named(tmp_path, cloud, ply_columns, write_ply):
    columns = ply_columns(cloud())
    del columns["rot_3"]
    with pytest.raises(InputError, match="lacks the columns rot_3"):
        gsjepa.open(write_ply(tmp_path / "a.ply", columns))


def test_spacetime_gaussians_follow_their_polynomials(tmp_path, cloud, ply_columns, write_ply):
    g = cloud(3)
    temporal = {"trbf_center": 0.1, "trbf_scale": np.log(0.8)}
    temporal |= {f"motion_{i}": value for i, value in enumerate([1, 0, 0, 0, 1, 0, 0, 0, 1])}
    temporal |= {f"omega_{i}": value for i, value in enumerate([0, 1, 0, 0])}
    columns = ply_columns(g) | {f"f_dc_{i}": g.colors[:, i].numpy() for i in range(3)}
    columns |= {name: np.full(3, value, "f4") for name, value in temporal.items()}
    scene = gsjepa.open(write_ply(tmp_path / "a.ply", columns))
    half = scene[len(scene) // 2]  # 0.4 after the centre
    assert_close(half.means, g.means + torch.tensor([0.4, 0.16, 0.064]))
    assert_close(half.quats, g.quats + torch.tensor([0, 0.4, 0, 0]))
    assert_close(half.opacities, g.opacities * np.exp(-0.25))
    assert_close(half.colors, g.colors)
    assert half.ids.tolist() == [0, 1, 2]


def test_a_saved_frame_keeps_every_field(tmp_path, rich, assert_same):
    gsjepa.save(gsjepa.Trajectory([rich], up="+z"), tmp_path / "a.ply")
    scene = gsjepa.open(tmp_path / "a.ply")
    assert_same(scene[0], rich)
    assert scene.up == "+z"


def test_other_readers_see_a_3dgs_file_without_what_does_not_exist(tmp_path, cloud, ply_columns):
    g = cloud(3, degree=1, ids=[5, 6, 7], existence=[1, 1, 0]).replace(opacities=[1, 0.5, 0.5])
    gsjepa.save(g, tmp_path / "a.ply")
    rows = PlyData.read(tmp_path / "a.ply")["vertex"]
    expected = ply_columns(g) | {"opacity": [20, 0, -80], "gaussian_id": [5, 6, 7]}
    for name, values in expected.items():
        np.testing.assert_allclose(rows[name], values, atol=1e-6)


def test_doubles_are_kept_far_from_the_origin(tmp_path, cloud):
    far = cloud().replace(means=cloud().means.double() + 5e6)
    gsjepa.save(far, tmp_path / "a.ply")
    assert torch.equal(gsjepa.open(tmp_path / "a.ply")[0].means, far.means)


@pytest.mark.parametrize(
    "name",
    [
        "columns_reordered",
        "ascii_crlf",
        "sh_degree_1",
        "unnormalised_quats",
        "extra_columns",
        "activated_values",
    ],
)
def test_odd_files_match_the_clean_one(data, name):
    clean, odd = (gsjepa.open(data / "odd" / f"{stem}.ply")[0] for stem in ("clean", name))
    for field in ("means", "covars", "opacities", "colors"):
        assert_close(getattr(odd, field), getattr(clean, field))
    assert list(odd.extras) == (["object_id", "confidence"] if name == "extra_columns" else [])

import numpy as np
import pytest
import torch

import gsjepa
from gsjepa import InputError


def params_of(frames):
    return {
        "means3D": np.stack([g.means for g in frames]),
        "rgb_colors": np.stack([g.colors for g in frames]),
        "unnorm_rotations": np.stack([g.quats for g in frames]),
        "log_scales": frames[0].scales.log(),
        "logit_opacities": frames[0].opacities.logit()[:, None],
    }


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("count", [3, 20])  # 3 frames of 3 Gaussians make every shape ambiguous
def test_dynamic_3d_gaussians_open_in_any_order_of_frames(tmp_path, cloud, assert_same, save, count):
    g = cloud(count, ids=np.arange(count), extras={"seg_colors": torch.rand(count, 3)})
    frames = [g.replace(means=g.means + step, colors=g.colors / (1 + step)) for step in range(3)]
    params = params_of(frames)
    params["rgb_colors"] = np.asfortranarray(params["rgb_colors"].astype(">f8"))
    save(tmp_path / "params.npz", **params, **g.extras, cam_m=np.zeros((count, 3)), args={"pickled": 1})
    scene = gsjepa.open(tmp_path)
    assert len(scene) == 3
    for index in (2, 0, 1):
        assert_same(scene[index], frames[index])


def test_splatam_has_one_frame_and_one_scale(tmp_path, cloud, assert_same):
    g = cloud(ids=np.arange(20))
    params = {key: values.squeeze() for key, values in params_of([g]).items()}
    np.savez(tmp_path / "a.npz", **params | {"log_scales": params["log_scales"][:, :1]}, org_width=640)
    (read,) = gsjepa.open(tmp_path / "a.npz")
    assert_same(read, g.replace(scales=g.scales[:, :1].repeat(1, 3)))


def test_a_gsplat_checkpoint_is_activated(tmp_path, cloud, assert_same):
    g = cloud(degree=3)
    splats = {"means": g.means, "quats": g.quats, "scales": g.scales.log(), "opacities": g.opacities.logit()}
    splats |= {"sh0": (g.colors[:, None] - 0.5) / 0.28209479177, "shN": g.sh}
    (tmp_path / "ckpts").mkdir()
    torch.save(
        {"step": 9, "splats": torch.nn.ParameterDict(splats).state_dict()}, tmp_path / "ckpts/ckpt_9_rank0.pt"
    )
    assert_same(gsjepa.open(tmp_path)[0], g)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["a.pt", "a.npz"])
def test_no_file_runs_code(tmp_path, cloud, name):
    payload = Touch(tmp_path / "ran")
    torch.save({"splats": payload}, tmp_path / "a.pt")
    np.savez(tmp_path / "a.npz", **params_of([cloud()]) | {"means3D": np.array([payload])})
    with pytest.raises(InputError, match="pickled objects"):
        gsjepa.open(tmp_path / name)
    assert not payload.path.exists()


def parameters(g):
    splats = {"means": g.means, "quats": g.quats, "scales": g.scales.log(), "opacities": g.opacities.logit()}
    return splats | {"sh0": (g.colors[:, None] - 0.5) / 0.28209479177}


@pytest.mark.parametrize("opened", ["", "ckpts/*.pt", "ckpts/ckpt_29999_rank1.pt"])
def test_the_ranks_of_a_gsplat_run_are_one_scene_and_not_frames(tmp_path, cloud, assert_same, opened):
    g = cloud(33)
    (tmp_path / "ckpts").mkdir()
    for step in (6999, 29999):
        for rank in range(11):
            share = {"step": step, "splats": parameters(g[3 * rank : 3 * rank + 3])}
            torch.save(share, tmp_path / f"ckpts/ckpt_{step}_rank{rank}.pt")
    scene = gsjepa.open(tmp_path / opened)
    assert len(scene) == (1 if "rank" in opened else 2)
    assert_same(scene[-1], g)
    (tmp_path / "ckpts/ckpt_6999_rank3.pt").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"rank3\.pt is not a whole zip"):
        gsjepa.open(tmp_path / "ckpts/ckpt_6999_rank0.pt")


@pytest.mark.parametrize("form", ["activated", "harmonics as colors", "logits as colors"])
def test_tensors_saved_by_hand_are_read_as_they_were_meant(tmp_path, cloud, assert_same, form):
    g = cloud(40, degree=0 if "logits" in form else 2, ids=np.arange(40), groups=np.arange(40) % 2)
    splats = g.columns()
    if form != "activated":
        splats |= parameters(g)
        constant = splats.pop("sh0")
        splats["colors"] = g.colors.logit() if g.sh is None else torch.cat([constant, splats.pop("sh")], 1)
    torch.save(splats, tmp_path / "a.pt")
    assert_same(gsjepa.open(tmp_path / "a.pt")[0], g)


def test_a_spacetime_run_is_its_last_snapshot_with_the_runs_length_and_colours(
    tmp_path, cloud, ply_columns, write_ply
):
    names = [
        "trbf_center",
        "trbf_scale",
        *(f"motion_{i}" for i in range(9)),
        *(f"omega_{i}" for i in range(4)),
    ]
    for count, step in enumerate((7000, 12000, 30000), 1):
        columns = {name: np.zeros(count, "f4") for name in (*names, "f_t_0", "f_dc_0", "f_dc_1", "f_dc_2")}
        columns = ply_columns(cloud(count)) | columns | {"motion_0": np.ones(count, "f4")}
        write_ply(tmp_path / f"point_cloud/iteration_{step}/point_cloud.ply", columns)
    (tmp_path / "cfg_args").write_text(
        "Namespace(densify=1, duration=20, rdpip='v2', rgbfunction='sandwich')"
    )
    scene = gsjepa.open(tmp_path)
    assert (len(scene), len(scene[0])) == (20, 3)
    np.testing.assert_allclose((scene[10].means - scene[0].means)[:, 0], 0.5, atol=1e-6)
    assert (scene[0].colors == 0.5).all()


@pytest.mark.parametrize(
    "network", ["point_cloud/iteration_20/deformation.pth", "deform/iteration_20/deform.pth"]
)
@pytest.mark.parametrize("opened", ["", "point_cloud/iteration_20/point_cloud.ply"])
def test_snapshots_of_a_deformation_field_are_said_to_lack_its_motion(tmp_path, cloud, network, opened):
    gsjepa.save(cloud(), tmp_path / "point_cloud/iteration_20/point_cloud.ply")
    assert not gsjepa.open(tmp_path / opened)[0].notes
    (tmp_path / network).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / network).write_bytes(b"weights")
    assert "deformation network" in gsjepa.open(tmp_path / opened)[0].notes[0]
    gsjepa.save([cloud(), cloud()], tmp_path / "gaussian_pertimestamp")
    assert not gsjepa.open(tmp_path)[0].notes


def test_mip_splattings_filter_widens_and_fades(tmp_path, cloud, ply_columns, write_ply, assert_same):
    g = cloud(2).replace(scales=torch.full((2, 3), 0.03), opacities=[0.5, 0.5])
    path = write_ply(tmp_path / "a.ply", ply_columns(g) | {"filter_3D": np.array([0.04, 0], "f4")})
    expected = g.replace(scales=[[0.05] * 3, [0.03] * 3], opacities=[0.5 * 0.6**3, 0.5])
    assert_same(gsjepa.open(path)[0], expected)


def test_nerfstudios_export_has_z_up(tmp_path, cloud, ply_columns, write_ply):
    path = write_ply(tmp_path / "splat.ply", ply_columns(cloud()), comments=["Vertical Axis: z"])
    assert gsjepa.open(path).up == "+z"


def test_a_scene_cropped_in_cloudcompare_is_still_gaussians(
    tmp_path, cloud, ply_columns, write_ply, assert_same
):
    g = cloud(degree=1)
    columns = {name if name in "xyz" else f"scalar_{name}": column for name, column in ply_columns(g).items()}
    assert_same(gsjepa.open(write_ply(tmp_path / "a.ply", columns))[0], g)

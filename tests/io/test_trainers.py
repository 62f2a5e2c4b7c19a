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

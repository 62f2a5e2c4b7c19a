import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from gsjepa import InputError
from gsjepa.worlds.mocap import body, read_bvh

ARM = """HIERARCHY
ROOT Root
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Upper Arm
  {
    OFFSET 0 0 0
    CHANNELS 3 Zrotation Yrotation Xrotation
    JOINT Forearm
    {
      OFFSET 2 0 0
      CHANNELS 2 Yrotation Zrotation
      End Site
      {
        OFFSET 0 1 0
      }
    }
  }
}
MOTION
Frames: 2
Frame Time: .25
0 0 0 0 0 0 0 0 0 0 0
1 2 3 10 20 30 -40 50 60 70 180
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "arm.bvh").write_bytes(text.encode())
        return read_bvh(tmp_path / "arm.bvh")

    return read


@pytest.mark.parametrize(
    "text",
    [ARM, "\ufeff" + ARM.replace("\n", "\r\n"), ARM.replace("  ", "\t"), ARM.replace("\n  {", " {") + "\n\n"],
)
def test_poses_follow_each_joints_own_channel_order(read, text):
    motion = read(text)
    upper = Rotation.from_euler("ZXY", [10, 20, 30], True) * Rotation.from_euler("ZYX", [-40, 50, 60], True)
    lower = upper * Rotation.from_euler("YZ", [70, 180], True)
    elbow = upper.apply([2, 0, 0]) + np.array([1, 2, 3])
    assert (motion.names, motion.frame_time, len(motion)) == (("Upper Arm", "Forearm"), 0.25, 2)
    assert_allclose(motion.rotations[1], [upper.as_matrix(), lower.as_matrix()], atol=1e-6)
    assert_allclose(motion.starts[1], [[1, 2, 3], elbow], atol=1e-6)
    assert_allclose(motion.ends[1], [elbow, elbow + lower.apply([0, 1, 0])], atol=1e-6)


def test_a_file_cut_anywhere_is_refused(read):
    for length in range(0, len(ARM) - 4, 3):
        with pytest.raises(InputError, match=r"arm\.bvh is not a whole BVH"):
            read(ARM[:length])


@pytest.mark.parametrize(("right", "wrong"), [("}\nMOTION", "MOTION"), ("OFFSET 2 0 0", ""), ("180", "x")])
def test_a_damaged_file_is_refused(read, right, wrong):
    with pytest.raises(InputError, match=r"arm\.bvh"):
        read(ARM.replace(right, wrong))


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read_bvh(tmp_path / "none.bvh")


def test_gaussians_ride_their_bones_rigidly(read):
    motion = read(ARM)
    rest, posed = scene = body(motion, per_bone=5)
    assert (scene.times.tolist(), posed.ids.tolist()) == ([0, 0.25], list(range(10)))
    assert posed.groups.tolist() == [0] * 5 + [1] * 5
    turn, starts = motion.rotations[1, posed.groups], motion.starts[:, posed.groups]
    assert_allclose(
        posed.means, starts[1] + torch.einsum("nij,nj->ni", turn, rest.means - starts[0]), atol=1e-5
    )
    assert_allclose(posed.covars, turn @ rest.covars @ turn.mT, atol=1e-6)


def test_the_seed_alone_decides_the_body(read):
    motion = read(ARM)
    assert_allclose(body(motion[1:], seed=1)[0].means, body(motion, seed=1)[1].means, atol=1e-5)
    assert not body(motion, seed=2)[0].means.allclose(body(motion, seed=1)[0].means)


def test_a_recorded_walk_has_a_persons_height_and_bones_of_fixed_length(data):
    motion = read_bvh(data / "motion/cmu/02_01.bvh")
    lengths = (motion.ends - motion.starts).norm(dim=-1)
    assert_allclose(lengths - lengths[0], 0, atol=1e-4)
    assert 1.3 < 0.0564 * np.ptp(body(motion)[0].means[:, 1].numpy()) < 2
    assert motion[::3].frame_time == pytest.approx(0.1, rel=1e-4)

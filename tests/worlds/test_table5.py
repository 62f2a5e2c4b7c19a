import numpy as np
import pytest
import torch
from torch.testing import assert_close

from gsjepa.geometry.spd import affine_invariant_distance
from gsjepa.worlds.table5 import table5


def test_baselines_err_as_much_as_on_the_papers_worlds():
    """Static and constant velocity are the paper's; an independent generator gave the rest."""
    at, errors, covariance = torch.arange(3, 16), [], []
    for seed in range(120):
        frames = list(table5(seed).scene)
        means, covars = (
            torch.stack([getattr(frame, name) for frame in frames]) for name in ("means", "covars")
        )
        velocity = means[at] - means[at - 1]
        change = velocity - (means[at - 1] - means[at - 2])
        for horizon in (1, 2, 4, 8):
            guesses = torch.stack(
                [0 * velocity, horizon * velocity, horizon * (velocity + (horizon + 1) / 2 * change)]
            )
            errors.append((means[at + horizon] - means[at] - guesses).norm(dim=-1).mean((1, 2)))
        covariance.append(affine_invariant_distance(covars[at], covars[at + 8]).mean())
    assert torch.stack(errors).mean(0).tolist() == pytest.approx([0.148, 0.025, 0.0083], rel=0.08)
    assert np.mean(covariance) == pytest.approx(0.201, rel=0.12)


@pytest.mark.parametrize(("groups", "per_group"), [(1, 1), (3, 6), (40, 700)])
def test_gaussians_stay_near_their_groups_poses(groups, per_group):
    world = table5(1, groups, per_group, frames=5)
    first, last = world.scene[0], world.scene[4]
    pose = torch.from_numpy(world.poses[4]).float()[first.groups]
    carried = (pose[:, :3, :3] @ first.means[..., None])[..., 0] + pose[:, :3, 3]
    assert first.groups.bincount().tolist() == [per_group] * groups
    assert 0 < (last.means - carried).norm(dim=1).max() <= 2 * 0.035


def test_noise_has_its_size_and_leaves_the_world_alone():
    clean, noisy = (table5(2, 4, 500, noise=noise).scene for noise in (0, 1e-3))
    assert (noisy[3].means - clean[3].means).std() == pytest.approx(1e-3, rel=0.05)
    assert_close(noisy[3].covars, clean[3].covars)

"""People made of Gaussians that ride the bones of recorded motion."""

import torch
from torch.nn.functional import normalize

from gsjepa.geometry.rotations import matrix_to_quat, quat_multiply, rotate
from gsjepa.scene import Gaussians, LazyFrames, Trajectory
from gsjepa.worlds.bvh import Motion, read_bvh

__all__ = ["Motion", "body", "read_bvh"]


def body(motion: Motion, per_bone: int = 16, seed: int = 0) -> Trajectory:
    """`per_bone` Gaussians on a sleeve round each bone, with ids, and the bone's number as their group.

    Frames are made on demand, times are in seconds, and lengths are in the motion's units.
    """
    rest = _sleeves(motion, per_bone, torch.Generator().manual_seed(seed))
    bones = rest.columns()["groups"]

    def frame(index: int) -> Gaussians:
        rotations = motion.rotations[index]
        return rest.replace(
            means=motion.starts[index, bones] + rotate(rotations[bones], rest.means),
            quats=quat_multiply(matrix_to_quat(rotations)[bones], rest.quats),
        )

    times = motion.frame_time * torch.arange(len(motion), dtype=torch.float64)
    return Trajectory(LazyFrames(len(motion), frame), times, name=motion.name)


def _sleeves(motion: Motion, per_bone: int, random: torch.Generator) -> Gaussians:
    """Flat Gaussians in the coordinates of their own bones."""
    spans = rotate(motion.rotations[0].mT, motion.ends[0] - motion.starts[0])
    lengths = spans.norm(dim=1, keepdim=True)
    # Long bones are slender, and a finger is thinner than a limb.
    radii = (0.4 * lengths).minimum(0.13 * lengths.max())
    spacings = (2 * torch.pi * radii * lengths / per_bone).sqrt()
    bones = torch.arange(len(spans)).repeat_interleave(per_bone)
    count = len(bones)

    along = (spans / lengths)[bones]
    outward = normalize(torch.linalg.cross(along, torch.randn(count, 3, generator=random)))
    stations = (torch.arange(count)[:, None] % per_bone + torch.rand(count, 1, generator=random)) / per_bone
    shapes = torch.tensor([0.6, 0.45, 0.15]) * (0.7 + 0.6 * torch.rand(count, 3, generator=random))
    return Gaussians(
        means=stations * spans[bones] + radii[bones] * outward,
        quats=matrix_to_quat(torch.stack([along, torch.linalg.cross(outward, along), outward], -1)),
        scales=spacings[bones] * shapes,
        opacities=0.7 + 0.3 * torch.rand(count, generator=random),
        colors=(0.25 + 0.7 * torch.rand(len(spans), 3, generator=random))[bones],
        ids=torch.arange(count),
        groups=bones,
    )

"""Random clips of recorded people, dressed and grouped in various ways."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline

from gsjepa.scene import Trajectory
from gsjepa.tracking import Tracker
from gsjepa.worlds.animation import animated, log_uniform, orientations
from gsjepa.worlds.bvh import Motion

_FRAMES = 32
_FRAME_TIME = 1 / 30


def person(motions: Sequence[Motion], random: np.random.Generator) -> Trajectory:
    """At 30 frames a second with a group to each bone, or else at another tempo, noisy or regrouped."""
    weights = np.sqrt([len(motion) for motion in motions])
    motion = motions[random.choice(len(motions), p=weights / weights.sum())]
    tempo = 1 if random.random() < 0.5 else log_uniform(random, 0.7, 2.5).item()
    stride = min(round(_FRAME_TIME / motion.frame_time, 1) * tempo, (len(motion) - 2) / 6)
    frames = stride * np.arange(min(_FRAMES, int((len(motion) - 2) / stride) + 1))
    span = int(np.ceil(frames[-1])) + 1
    # A recording's first frame is often a calibration pose.
    start = random.integers(1, max(len(motion) - span, 1) + 1)
    clip = motion[start : start + span]
    turns, starts, ends = (
        CubicSpline(np.arange(len(clip)), values.numpy())(frames)
        for values in (clip.rotations, clip.starts, clip.ends)
    )

    spans = np.einsum("bji,bj->bi", turns[0], ends[0] - starts[0])
    lengths = np.linalg.norm(spans, axis=-1, keepdims=True)
    bones = np.flatnonzero(
        random.random(len(spans)) < random.choice([0.75, 1.0]) + (np.arange(len(spans)) == 0)
    )
    bone = bones.repeat(random.choice([1, 3, 6, 6, 12, 30]))
    girth = lengths.max() * log_uniform(random, 0.01, 0.15)
    rest = random.random((len(bone), 1)) * spans[bone] + random.normal(size=(len(bone), 3)) * girth
    shapes = (
        orientations(random, len(bone))
        * 0.05
        * lengths.max()
        * log_uniform(random, 0.25, 1, (len(bone), 1, 3))
    )
    means = starts[:, bone] + (turns[:, bone] @ rest[..., None])[..., 0]
    means -= means.mean((0, 1))
    if random.random() < 0.15:
        means += random.normal(size=means.shape) * lengths.max() * log_uniform(random, 3e-4, 0.02)
    axes = turns[:, bone] @ shapes
    scene = animated(lambda times: (means[times], axes[times]), len(frames), bone, motion.name)
    chance = random.random()
    if chance < 0.65:
        return scene
    groups = np.zeros_like(bone)
    if chance < 0.95:
        start_of_clip = Trajectory(frame.replace(groups=None) for frame in scene[:8])
        groups = Tracker(start_of_clip).history(len(start_of_clip) - 1, 1)[0].columns()["groups"].numpy()
    return animated(lambda times: (means[times], axes[times]), len(frames), groups, motion.name)

"""Make a sequence from arrays, save it, and track it. Open the result with `gsviewer rings.gstraj`."""

import numpy as np

import gsjepa

COUNT = 400
ring = np.arange(COUNT) % 2
angles = np.random.default_rng(0).uniform(0, 2 * np.pi, COUNT)


def frame(time: int) -> gsjepa.Gaussians:
    """Two rings that turn opposite ways."""
    turned = angles + np.where(ring, 0.1, -0.06) * time
    return gsjepa.Gaussians(
        means=np.stack([np.cos(turned), ring - 0.5, np.sin(turned)], 1),
        quats=np.tile([1, 0, 0, 0], (COUNT, 1)),
        scales=np.full((COUNT, 3), 0.03),
        colors=np.stack([np.cos(angles) ** 2, np.full(COUNT, 0.6), ring], 1),
        ids=np.arange(COUNT),
    )


gsjepa.save(gsjepa.Trajectory(map(frame, range(20)), up="+y"), "rings.gstraj")
tracked = gsjepa.track(gsjepa.open("rings.gstraj"))
print("Gaussians in each motion group:", tracked[-1].groups.unique(return_counts=True)[1].tolist())

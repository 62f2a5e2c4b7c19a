"""Which way is up in a scene that does not say."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gsjepa import Gaussians

_SAMPLE = 5_000
_STRAYS = 0.005
_ROUND = 5  # longest over shortest scale; fitting to photographs flattens Gaussians far past this
_END = 0.15  # of the height
_UPRIGHT = 0.25  # a wall's normal has at most this much y; a random one has 0.5


def guess_up(frame: "Gaussians") -> str:
    """Captures inherit -y from their cameras. Generators of objects, and some editors, work with +y up."""
    sample = frame[:: len(frame) // _SAMPLE + 1]
    sample = sample[sample.active]
    return "+y" if len(sample) and (_generated(sample) or _cut_off_below(sample)) else "-y"


def _generated(g: "Gaussians") -> bool:
    """Such an object lies about the origin, inside the unit cube, in roundish Gaussians with no harmonics."""
    low, high = g.means.quantile(_STRAYS, dim=0), g.means.quantile(1 - _STRAYS, dim=0)
    size, scales = (high - low).max(), g.scales.abs()
    centred = (low + high).abs().max() < size / 2
    in_unit_cube = size > 0.3 and max(-low.min(), high.max()) < 1.05
    roundish = (scales.amax(1) < _ROUND * scales.amin(1)).float().mean() > 0.5
    return bool(g.sh is None and centred and in_unit_cube and roundish)


def _cut_off_below(g: "Gaussians") -> bool:
    """A tall object whose far wider end, at -y, is walls with no lid: a base, never seen from beneath."""
    from gsjepa.geometry.rotations import quat_to_matrix

    y = g.means[:, 1]
    low, high = y.quantile(_STRAYS), y.quantile(1 - _STRAYS)
    base, tip = g[y <= low + _END * (high - low)], g[y >= high - _END * (high - low)]
    base_radius, tip_radius = (end.means[:, ::2].std(0, correction=0).norm() for end in (base, tip))
    normals_y = quat_to_matrix(base.quats)[:, 1].gather(1, base.scales.abs().argmin(1, keepdim=True))
    flat = base.scales.abs().median(1).values > 2 * base.scales.abs().amin(1)
    walls = (flat & (normals_y[:, 0].abs() < _UPRIGHT)).float().mean() > 0.5
    return bool(walls and 2 * tip_radius < base_radius < (high - low) / 2)

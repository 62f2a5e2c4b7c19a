"""Which way is up in a scene that does not say."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gsjepa import Gaussians

_SAMPLE = 5_000
_ROUND = 5  # longest over shortest scale; fitting to photographs flattens Gaussians far past this


def guess_up(frame: "Gaussians") -> str:
    """Captures inherit -y from their cameras. Generators of objects work with +y up.

    Such an object lies about the origin, inside the unit cube, in roundish Gaussians with no harmonics.
    """
    if frame.sh is not None or not len(frame):
        return "-y"
    sample = frame[:: len(frame) // _SAMPLE + 1]
    means, scales = sample.means[sample.active], sample.scales[sample.active].abs()
    if not len(means):
        return "-y"
    low, high = means.quantile(0.005, dim=0), means.quantile(0.995, dim=0)
    size = (high - low).max()
    centred = (low + high).abs().max() < size / 2
    in_unit_cube = size > 0.3 and max(-low.min(), high.max()) < 1.05
    roundish = (scales.amax(1) < _ROUND * scales.amin(1)).float().mean() > 0.5
    return "+y" if centred and in_unit_cube and roundish else "-y"

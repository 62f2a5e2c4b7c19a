"""From the numbers that training keeps (logarithms, logits) to those of `Gaussians`."""

import torch
from torch import Tensor

_DISC_THICKNESS = 1e-2  # of a 2DGS disc's shorter axis: flat to the eye, and safe to invert in float32
_LEAST_THICKNESS = 1e-3  # of its longer axis
_ENOUGH_ROWS = 16  # for a range of values to be no accident


def activate(
    means: Tensor, scales: Tensor, opacities: Tensor | None, trusted: bool = True
) -> tuple[Tensor, Tensor | None, list[str]]:
    """Linear scales (N, 3), opacities (N,) and notes, from one, two or three scales a row, as stored.

    Unless `trusted`, it looks for values that were saved already activated.
    """
    linear, unit, notes = (False, False, []) if trusted else _already_activated(means, scales, opacities)
    if opacities is not None and not unit:
        opacities = opacities.sigmoid()
    scales = scales if linear else scales.exp()
    scales = scales[:, None] if scales.ndim == 1 else scales
    if scales.shape[1] == 2:
        thickness = torch.maximum(_DISC_THICKNESS * scales.amin(1), _LEAST_THICKNESS * scales.amax(1))
        scales = torch.column_stack([scales, thickness])
        notes.append("Each Gaussian has two scales (2DGS), and is read as a thin disc.")
    return scales.expand(-1, 3).contiguous(), opacities, notes


def smoothed(scales: Tensor, opacities: Tensor, widths: Tensor) -> tuple[Tensor, Tensor]:
    """Mip-Splatting's 3D filter: each Gaussian blurred by a round one (N,), and faded to keep its mass."""
    wider = torch.hypot(scales, widths[:, None].to(scales))
    return wider, opacities * (scales / wider).nan_to_num(1).prod(1)


def up_to_degree_3(sh: Tensor) -> tuple[Tensor, list[str]]:
    """The higher harmonics (N, K, 3) that `Gaussians` can hold, and a note if there were more."""
    if sh.shape[1] <= 15:
        return sh, []
    return sh[:, :15].contiguous(), ["Harmonics above degree 3 are left out."]


def _already_activated(
    means: Tensor, scales: Tensor, opacities: Tensor | None
) -> tuple[bool, bool, list[str]]:
    """Whether the scales are, whether the opacities are, and what the user should know."""
    positive = _within(scales, 0, torch.inf) and bool(scales.any())
    if opacities is None or not _within(opacities, 0, 1):
        linear = positive and len(means) >= _ENOUGH_ROWS and _would_be_giants(means, scales)
        return linear, False, ["Scales were saved without log, and are read as they are."] * linear
    # Trained logits spread far beyond 0..1, and trained logarithms do not huddle just above 0.
    varied = len(opacities[:1000].unique()) >= _ENOUGH_ROWS
    if positive and (varied or 0 < scales.nanmedian() < 0.25 or _would_be_giants(means, scales)):
        note = "Opacities and scales were saved without logit and log (already activated), and are read so."
        return True, True, [note]
    note = (
        "Every stored opacity lies in 0..1. Opacities and scales are read as logits and logarithms, "
        "as 3DGS writes them; if they were saved already activated, export them again in that form."
    )
    return False, False, [note] * (varied or positive)


def _within(values: Tensor, low: float, high: float) -> bool:
    # The first rows settle it for nearly every file.
    return len(values) > 0 and not any(
        ((part < low) | (part > high)).any() for part in (values[:256], values)
    )


def _would_be_giants(means: Tensor, scales: Tensor) -> bool:
    """Whether, read as logarithms, the typical Gaussian would reach across much of the scene."""
    radius, typical = (means - means.nanmedian(0).values).norm(dim=1).nanmedian(), scales.nanmedian()
    # The more Gaussians, the smaller a size is suspect: N of them tile a surface at 1 / sqrt(N).
    share = min(0.5, 20 / len(means) ** 0.5)
    return bool(radius > 0 and 0 < typical < 0.5 and typical.exp() > share * radius)

"""From the numbers that training keeps (logarithms, logits) to those of `Gaussians`."""

import torch
from torch import Tensor

_DISC_THICKNESS = 1e-2  # of a 2DGS disc's shorter axis: flat to the eye, and safe to invert in float32
_LEAST_THICKNESS = 1e-3  # of its longer axis
_ENOUGH_ROWS = 16  # for a range of values to be no accident


def activate(
    means: Tensor, scales: Tensor, opacities: Tensor | None, trusted: bool = True
) -> tuple[Tensor, Tensor | None, list[str]]:
    """Linear scales (N, 3), opacities (N,) and notes, from scales (N, 1 | 2 | 3) and opacities as stored.

    Unless `trusted`, it looks for values that were saved already activated.
    """
    notes = []
    unit = not trusted and opacities is not None and _within(opacities, 0, 1)
    telling = unit and opacities is not None and len(opacities[:1000].unique()) >= _ENOUGH_ROWS
    linear = (
        not trusted
        and _within(scales, 0, torch.inf)
        and bool(scales.any())
        and (telling or ((unit or len(means) >= _ENOUGH_ROWS) and _would_be_giants(means, scales)))
    )
    if linear:
        saved = "Opacities and scales were saved without logit and" if unit else "Scales were saved without"
        notes.append(f"{saved} log (already activated), and are read as they are.")
    elif telling:
        notes.append(
            "Every stored opacity lies in 0..1. They are read as logits, as 3DGS writes them; "
            "if they were saved already activated, export them again through logit."
        )
    if opacities is not None and not (linear and unit):
        opacities = opacities.sigmoid()
    scales = scales if linear else scales.exp()
    if scales.shape[1] == 2:
        thickness = torch.maximum(_DISC_THICKNESS * scales.amin(1), _LEAST_THICKNESS * scales.amax(1))
        scales = torch.column_stack([scales, thickness])
        notes.append("Each Gaussian has two scales (2DGS), and is read as a thin disc.")
    return scales.expand(-1, 3).contiguous(), opacities, notes


def up_to_degree_3(sh: Tensor) -> tuple[Tensor, list[str]]:
    """The higher harmonics (N, K, 3) that `Gaussians` can hold, and a note if there were more."""
    if sh.shape[1] <= 15:
        return sh, []
    return sh[:, :15].contiguous(), ["Harmonics above degree 3 are left out."]


def _within(values: Tensor, low: float, high: float) -> bool:
    # The first rows settle it for nearly every file.
    return len(values) > 0 and not any(
        ((part < low) | (part > high)).any() for part in (values[:256], values)
    )


def _would_be_giants(means: Tensor, scales: Tensor) -> bool:
    """Whether, read as logarithms, the typical Gaussian would reach across much of the scene."""
    radius = (means - means.nanmedian(0).values).norm(dim=1).nanmedian()
    # Between two readings, many Gaussians make a smaller size suspect: N of them tile a surface at 1/sqrt(N).
    share = min(0.5, 20 / len(means) ** 0.5)
    return bool(radius > 0 and scales.nanmedian().exp() > share * radius and scales.nanmedian() < 0.5)

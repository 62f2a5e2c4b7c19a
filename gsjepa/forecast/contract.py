"""Holds a model, which may be anybody's, to the `Forecaster` protocol, and says what it got wrong."""

from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.forecast.latent import Latent
from gsjepa.forecast.protocol import Forecaster, Step
from gsjepa.scene import Gaussians
from gsjepa.scene.arrays import as_tensor


def require_model(model: object) -> None:
    if not isinstance(model, Forecaster):
        raise InputError(
            f"{model!r} is not a model; give gsjepa.load_model(...) or your own Forecaster, before the scene."
        )


def checked_step(step: object, name: str, source: Gaussians, horizon: int) -> Step:
    """What the model called `name` returned, `horizon` frames after the context frame `source`."""
    rows = len(source)
    if not isinstance(step, Step) or not isinstance(step.gaussians, Gaussians):
        raise InputError(f"{name}.advance returned {step!r}; it must return gsjepa.Step(state, gaussians).")
    if len(step.gaussians) < rows:
        raise InputError(
            f"{name} returned {len(step.gaussians):,} Gaussians for {rows:,}; keep the source's rows, "
            "and give those that die an existence of 0."
        )
    if broken := int((source.active.cpu() & ~step.gaussians.valid[:rows].cpu()).sum()):
        raise InputError(
            f"{name} gave NaN or infinity for {broken:,} of {rows:,} Gaussians at horizon "
            f"{horizon}; check the model, or shorten the route."
        )
    return step


def stated_motion(step: Step, name: str, groups: int) -> Tensor | None:
    if step.motion is None:
        return None
    motion = as_tensor(step.motion).cpu().double()
    if motion.shape != (groups, 4, 4) or not motion.isfinite().all():
        raise InputError(
            f"{name} gave a motion of shape {tuple(motion.shape)}, or with NaN; "
            f"give a finite 4x4 for each of the {groups} groups with valid rows, or None."
        )
    return motion


def stated_latent(step: Step) -> Latent | None:
    if step.latent is None or isinstance(step.latent, Latent):
        return step.latent
    return Latent(as_tensor(step.latent).float().reshape(1, -1))

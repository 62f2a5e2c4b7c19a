"""The Gaussians of one frame (eq. 3)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from gsjepa.errors import InputError
from gsjepa.geometry.rotations import matrix_to_quat, quat_to_matrix
from gsjepa.scene.arrays import Array, as_tensor

SH_C0 = 0.28209479177387814
"""The constant harmonic: colour = 0.5 + SH_C0 * f_dc."""

_DEFAULT_GREY = 0.7


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Gaussians:
    """N Gaussians. Floats are float64 if `means` is, else float32; all lie on the device of `means`."""

    means: Tensor  # (N, 3)
    quats: Tensor  # (N, 4), wxyz, of any length
    scales: Tensor  # (N, 3), linear standard deviations
    opacities: Tensor  # (N,), 0..1
    colors: Tensor  # (N, 3), nominally 0..1
    ids: Tensor | None  # (N,) int64; negative where a row has none
    groups: Tensor | None  # (N,) int64 labels of motion groups; gaps are fine
    sh: Tensor | None  # (N, 3 | 8 | 15, 3), the harmonics above the constant one, which is `colors`
    features: Tensor | None  # (N, F), semantic features
    existence: Tensor | None  # (N,), 0..1; None means that all exist
    extras: dict[str, Tensor]  # a file's other columns, each (N, ...)
    notes: tuple[str, ...]  # what the user should know about how this frame was read

    def __init__(
        self,
        means: Array,
        quats: Array,
        scales: Array,
        opacities: Array | None = None,
        colors: Array | None = None,
        ids: Array | None = None,
        groups: Array | None = None,
        sh: Array | None = None,
        features: Array | None = None,
        existence: Array | None = None,
        extras: Mapping[str, Array] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        """`sh` may start with the constant harmonic (1, 4, 9 or 16 of them), which then gives `colors`."""
        centres = as_tensor(means)
        if centres.ndim != 2 or centres.shape[1] != 3:
            raise InputError(f"means has shape {tuple(centres.shape)}; give one xyz per Gaussian, (N, 3).")
        count = len(centres)
        real = torch.float64 if centres.dtype == torch.float64 else torch.float32

        def column(name: str, values: Array | None, *shape: int | None, dtype: torch.dtype = real) -> Any:
            return None if values is None else _column(name, values, (count, *shape), dtype, centres.device)

        harmonics = column("sh", sh, None, 3)
        if harmonics is not None:
            constant, harmonics = _split_harmonics(harmonics)
            colors = constant if colors is None else colors
        vars(self).update(
            means=centres.to(real),
            quats=column("quats", quats, 4),
            scales=column("scales", scales, 3),
            opacities=column("opacities", torch.ones(count) if opacities is None else opacities),
            colors=column("colors", torch.full((count, 3), _DEFAULT_GREY) if colors is None else colors, 3),
            ids=column("ids", ids, dtype=torch.int64),
            groups=column("groups", groups, dtype=torch.int64),
            sh=harmonics,
            features=column("features", features, None),
            existence=column("existence", existence),
            extras={name: _extra(name, values, centres) for name, values in (extras or {}).items()},
            notes=tuple(notes),
        )
        # The first row spares ordinary scenes a pass over all the others.
        if count > 3 and self.scales[0, 0] < 0 and (self.scales < 0).all():
            raise InputError("Every scale is negative, as 3DGS's logarithms are; pass their exp().")

    @classmethod
    def from_covars(cls, means: Array, covars: Array, **others: Any) -> "Gaussians":
        """From covariances (N, 3, 3) in place of `quats` and `scales`."""
        centres = as_tensor(means)
        matrices = _column("covars", covars, (len(centres), 3, 3), torch.float64, torch.device("cpu"))
        finite = matrices.isfinite().flatten(1).all(1)
        variances, axes = torch.linalg.eigh(torch.where(finite[:, None, None], matrices, 0))
        axes = axes * axes.det().sign()[:, None, None]
        scales = torch.where(finite[:, None], variances.clamp(min=0).sqrt(), torch.nan)
        return cls(centres, matrix_to_quat(axes), scales, **others)

    @property
    def covars(self) -> Tensor:
        """(N, 3, 3)."""
        axes = quat_to_matrix(self.quats) * self.scales[:, None, :]
        return axes @ axes.mT

    @cached_property
    def valid(self) -> Tensor:
        """(N,) False where a row holds NaN or infinity. Such a row keeps its place, and is never used."""
        valid = torch.ones(len(self), dtype=torch.bool, device=self.means.device)
        for values in (
            self.means,
            self.quats,
            self.scales,
            self.opacities,
            self.colors,
            self.sh,
            self.existence,
        ):
            # A finite sum clears a whole column, and costs far less than a test of every entry.
            if values is not None and not values.sum().isfinite():
                valid &= values.isfinite().reshape(len(self), -1).all(1)
        return valid

    @cached_property
    def active(self) -> Tensor:
        """(N,) the valid rows that exist: neither reserved slots nor predicted to be gone."""
        return self.valid if self.existence is None else self.valid & (self.existence >= 0.5)

    @property
    def nbytes(self) -> int:
        return sum(values.nbytes for values in (*self.columns().values(), *self.extras.values()))

    def columns(self) -> dict[str, Tensor]:
        """The per-row fields that are present, by name, without `extras`."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, Tensor)}

    def replace(self, **changes: Any) -> "Gaussians":
        """A copy with some fields changed."""
        return replace(self, **changes)

    def to(self, device: torch.device | str) -> "Gaussians":
        return self._map(lambda values: values.to(device))

    def __getitem__(self, rows: Array | slice) -> "Gaussians":
        """The rows chosen by a slice, a mask or row numbers."""
        if isinstance(rows, slice) and (rows.step or 1) > 0:
            return self._map(lambda values: values[rows])
        chosen = torch.atleast_1d(as_tensor(range(len(self))[rows] if isinstance(rows, slice) else rows))
        chosen = chosen if chosen.dtype == torch.bool else chosen.long()
        return self._map(lambda values: values[chosen])

    def __len__(self) -> int:
        return len(self.means)

    def __repr__(self) -> str:
        return f"Gaussians({len(self):,} rows: {', '.join([*self.columns(), *self.extras])})"

    def _map(self, change: Callable[[Tensor], Tensor]) -> "Gaussians":
        extras = {name: change(values) for name, values in self.extras.items()}
        return self.replace(
            extras=extras, **{name: change(values) for name, values in self.columns().items()}
        )


def _column(
    name: str, values: Array, shape: tuple[int | None, ...], dtype: torch.dtype, device: torch.device
) -> Tensor:
    """`values` checked against `shape`, in which None stands for any size."""
    tensor = as_tensor(values)
    if len(shape) == 1 and tensor.shape[1:] == (1,):  # 3DGS keeps opacities as (N, 1)
        tensor = tensor[:, 0]
    if tensor.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, tensor.shape, strict=True)):
        wanted = str(shape).replace("None", "any")
        raise InputError(f"{name} has shape {tuple(tensor.shape)}; to go with means it must be {wanted}.")
    if tensor.is_floating_point() and not dtype.is_floating_point:
        tensor = tensor.nan_to_num(-1)
        if (tensor != tensor.round()).any():
            raise InputError(f"{name} holds fractions; give whole numbers.")
    return tensor.to(device, dtype)


def _extra(name: str, values: Array, means: Tensor) -> Tensor:
    tensor = as_tensor(values)
    return _column(f"extra {name!r}", tensor, (len(means), *tensor.shape[1:]), tensor.dtype, means.device)


def _split_harmonics(sh: Tensor) -> tuple[Tensor | None, Tensor | None]:
    """The colours, if `sh` includes the constant harmonic, and the higher harmonics, if there are any."""
    colors = None
    if sh.shape[1] in (1, 4, 9, 16):
        colors, sh = 0.5 + SH_C0 * sh[:, 0], sh[:, 1:]
    if sh.shape[1] not in (0, 3, 8, 15):
        raise InputError(f"sh has {sh.shape[1]} harmonics a Gaussian; degrees 1 to 3 have 3, 8 or 15.")
    return colors, sh if sh.shape[1] else None

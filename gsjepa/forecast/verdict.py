"""What a comparison comes to, in a sentence or two."""

import math
from collections.abc import Sequence

from gsjepa.forecast.comparison import ROUTES, Endpoint, Route
from gsjepa.forecast.saved import routes_of

_ROUNDING = 1e-6  # of the scene's coordinates, below which float32 cannot tell two results apart
_SAME = 1.05  # errors nearer than this are called equal
_MOST = 0.8  # a score of a smaller share of the Gaussians says so
_OTHERS = {"static": "standing still", "constant_acceleration": "constant acceleration"}


def verdict(end: Endpoint, routes: Sequence[Route] | None = None, subject: str = "The model") -> str:
    """Where the routes differ most, and how the worse of them fares against constant velocity."""
    both = len(routes or routes_of(end)) > 1
    return " ".join(
        filter(None, (_consistency(end) if both else "", _accuracy(end, subject), _coverage(end)))
    )


def contest(names: tuple[str, str], ends: tuple[Endpoint, Endpoint]) -> str:
    """Two models on one route: consistency in space (eq. 69) and in latent state (eq. 68), and accuracy."""
    noise, latents = max(map(_noise, ends)), [end.latent_distance for end in ends]
    matches = [("consistent in space", [end.route_distance for end in ends], noise)]
    if len(known := [value for value in latents if value is not None and math.isfinite(value)]) == 2:
        matches.append(("consistent in latent state", known, _ROUNDING))
    if all(end.fde for end in ends):
        matches.append(("accurate", [_error(end) for end in ends], noise))
    wins: dict[str, list[str]] = {}
    ties = []
    for quality, values, least in matches:
        winner, factor = _lesser(values, least)
        if winner is None:
            ties.append(quality)
        else:
            margin = f"{_rounded(factor)}x more" if math.isfinite(factor) else "perfectly"
            wins.setdefault(names[winner], []).append(f"{margin} {quality}")
    if not wins:
        return f"Neither model is more consistent{' or more accurate' * ('accurate' in ties)}."
    sentences = [f"{name} is {' and '.join(said)}." for name, said in wins.items()]
    return " ".join(sentences + [f"Neither is more {' or more '.join(ties)}."] * bool(ties))


def _consistency(end: Endpoint) -> str:
    noise = _noise(end)
    # In large units a shift that is only rounding would outweigh a real turn.
    shifts = end.se3_shift.where(end.se3_shift > noise, 0)
    worst = int(end.se3_disagreement.where(shifts > 0, end.se3_angle).argmax())
    angle, shift = float(end.se3_angle[worst]), float(shifts[worst])
    if float(end.route_distances.nan_to_num().max()) <= noise and angle < 1e-4:
        return "The routes agree."
    if shift <= noise and angle < 1e-5:
        return (
            f"The groups move alike on both routes, but Gaussians end {_rounded(end.route_distance)} apart."
        )
    amount = f"{_rounded(math.degrees(angle))} degrees" if angle >= shift else f"a shift of {_rounded(shift)}"
    return f"Routes differ most in group {int(end.group_labels[worst])} ({amount})."


def _accuracy(end: Endpoint, subject: str) -> str:
    if end.fde is None:
        return "There is no truth to score against here."
    error, noise = _error(end), _noise(end)
    if "constant_velocity" not in end.fde:
        return f"{subject} is {_against(error, end.fde['static'], _OTHERS['static'], noise)} here."
    steady = end.fde["constant_velocity"]
    sentence = f"{subject} is {_against(error, steady, 'constant velocity', noise)} here"
    # Where motion is jerky or curved constant velocity is easily beaten, and beating it alone would flatter.
    best, name = min((end.fde[key], name) for key, name in _OTHERS.items() if key in end.fde)
    if _lesser([error, best], noise)[0] == 1 and _lesser([error, steady], noise)[0] != 1:
        return f"{sentence}, but {_against(error, best, name, noise)}."
    return f"{sentence}."


def _coverage(end: Endpoint) -> str:
    if end.pairs is None:
        return ""
    share = float(end.pairs.row_mass.clamp(max=1).sum() / end.group_sizes.sum())
    return f"Only {share:.0%} of the Gaussians are found in the truth and scored." if share < _MOST else ""


def _against(error: float, baseline: float, name: str, noise: float) -> str:
    winner, factor = _lesser([error, baseline], noise)
    if winner is None:
        return f"as good as {name}"
    if math.isinf(factor):
        return f"worse than {name}, which is exact" if winner else f"exact, unlike {name},"
    return f"{_rounded(factor)}x {'worse' if winner else 'better'} than {name}"


def _error(end: Endpoint) -> float:
    assert end.fde
    return max(end.fde[route] for route in ROUTES)


def _lesser(values: Sequence[float], noise: float) -> tuple[int | None, float]:
    """Which of two values is less, unless they are about equal, and by what factor."""
    low, high = sorted(values)
    if high <= max(_SAME * low, noise):
        return None, 1.0
    return values.index(low), high / low if low > noise else math.inf


def _noise(end: Endpoint) -> float:
    means = end.direct.means[:: len(end.direct) // 1000 + 1]
    precise = all(each.means.element_size() == 8 for each in (end.direct, end.truth) if each is not None)
    rounding = _ROUNDING**2 if precise else _ROUNDING
    return rounding * float(means.nan_to_num(0, 0, 0).abs().median(0).values.max())


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"

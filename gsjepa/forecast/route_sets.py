"""Families of routes, and edits of one."""

from collections.abc import Iterable
from itertools import accumulate, pairwise

from gsjepa.forecast.routes import MAX_SEGMENTS, Partition, format_partition

TRAINED: tuple[Partition, ...] = ((1, 1), (2, 2), (1, 1, 2), (4, 4), (2, 2, 4))
HELD_OUT: tuple[Partition, ...] = ((1, 2), (2, 1, 1), (1, 2, 1), (2, 4), (4, 2, 2), (2, 4, 2), (2, 2, 2, 2))
"""The paper's routes (D.2): those that it trains on, and those that it only evaluates."""

_MOST_ONES = 32


def cuts_of(partition: Partition) -> tuple[int, ...]:
    """The horizon at which each step ends."""
    return tuple(accumulate(partition))


def through(cuts: Iterable[int]) -> Partition:
    """The route whose steps end at these horizons."""
    return tuple(end - start for start, end in pairwise([0, *sorted(set(cuts) - {0})]))


def evenly(horizon: int, parts: int) -> Partition:
    """As many equal steps as `parts`, or as the horizon has frames; the longer ones come last."""
    parts = min(parts, horizon, MAX_SEGMENTS)
    return through(horizon * part // parts for part in range(1, parts + 1))


def toggled(partition: Partition, cut: int) -> Partition:
    """With a cut added at that horizon, or taken away. The route's end stays."""
    return through(set(cuts_of(partition)) ^ {cut}) if 0 < cut < sum(partition) else partition


def stretched(partition: Partition, horizon: int) -> Partition:
    """To another end. Steps of one length keep it; any other route keeps the cuts that still fit."""
    if len(partition) > 2 and len(set(partition)) == 1:
        cuts: Iterable[int] = range(partition[0], horizon, partition[0])[: MAX_SEGMENTS - 1]
    else:
        cuts = (cut for cut in cuts_of(partition)[:-1] if cut < horizon)
    return through([*cuts, horizon])


def alternatives(partition: Partition) -> tuple[Partition, ...]:
    """The usual routes to the same horizon, and this one, from the fewest steps to the most."""
    horizon = sum(partition)
    routes = {route for route in (*TRAINED, *HELD_OUT) if sum(route) == horizon}
    routes |= {evenly(horizon, parts) for parts in (2, 4, _MOST_ONES)}
    if len(routes) < 4:
        routes |= {evenly(horizon, 3), through([1, horizon]), through([horizon - 1, horizon])}
    return tuple(
        sorted((route for route in routes | {partition} if len(route) > 1), key=lambda r: (len(r), r))
    )


def short_name(partition: Partition) -> str:
    """Such as `2+2+4`, or `8 x 1` for many equal steps."""
    if len(partition) > 4 and len(set(partition)) == 1:
        return f"{len(partition)} x {partition[0]}"
    return format_partition(partition) if len(partition) <= 8 else f"{format_partition(partition[:4])}+…"

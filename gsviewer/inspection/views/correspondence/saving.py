"""The view's choices as plain JSON values, and back."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gsjepa.errors import InputError
from gsviewer.inspection.views.correspondence import choices
from gsviewer.inspection.views.correspondence.choices import (
    Arrangement,
    Matcher,
    Order,
    Pairing,
    Sieve,
    Stress,
)
from gsviewer.inspection.views.correspondence.listing import COLUMNS
from gsviewer.inspection.views.correspondence.signs import KINDS

if TYPE_CHECKING:
    from gsviewer.inspection.views.correspondence.view import CorrespondenceView


def saved(view: "CorrespondenceView") -> dict[str, Any]:
    pursuit, focus = view.pursuit, view.selecting.focus.value
    arrangement, sieve, stress = view.arrangement.value, view.sieve.value, pursuit.stress.value
    return {
        "pairing": asdict(pursuit.pairing.value),
        "matcher": asdict(pursuit.matcher.value) | {"changes": dict(pursuit.matcher.value.changes)},
        "stress": asdict(stress) if stress else None,
        "arrangement": asdict(arrangement) | {"across": list(arrangement.across)},
        "sieve": asdict(sieve) | {"kinds": list(sieve.kinds)},
        "order": asdict(view.order.value),
        "frame": view.session.frame.value,
        "focus": {"rows": focus.chosen.tolist(), "close": focus.close, "label": focus.label}
        if focus
        else None,
    }


def restore(view: "CorrespondenceView", state: Mapping[str, Any]) -> None:
    """Everything is checked before anything changes."""
    pairing, matcher, arrangement, sieve, order = (
        _typed(default, state.get(type(default).__name__.lower(), {}))
        for default in (Pairing(), Matcher(), Arrangement(), Sieve(), Order())
    )
    stress = None if state.get("stress") is None else _typed(Stress(), state["stress"])
    matcher = replace(matcher, changes=tuple(dict(state.get("matcher", {}).get("changes", {})).items()))
    matcher.settings()
    for side in (pairing.source, pairing.target):
        if not isinstance(side, Path):
            _require("state", side, (choices.FRAME, choices.DIRECT, choices.COMPOSED))
    if abs(pairing.gap) >= max(view.session.length, 2):
        raise InputError(f"The saved frames are {pairing.gap} apart, which the scene is too short for.")
    _require("method", matcher.method, choices.METHODS)
    _require("layout", arrangement.layout, choices.LAYOUTS)
    _require("choice of edges", sieve.edges, choices.EDGES)
    _require("column", order.column, range(len(COLUMNS)))
    _require("number of kinds", len(sieve.kinds), (len(KINDS),))
    _require("length of a direction", len(arrangement.across), (3,))
    focus = state.get("focus")
    kept = ([int(row) for row in focus["rows"]], bool(focus["close"]), str(focus["label"])) if focus else None
    view.arrangement.set(replace(arrangement, morph=min(max(arrangement.morph, 0), 1)))
    view.sieve.set(sieve)
    view.order.set(order)
    view.pursuit.matcher.set(matcher)
    view.pursuit.stress.set(stress)
    view.pursuit.pairing.set(pairing)
    if kept:
        view.selecting.recall(int(state.get("frame", view.session.frame.value)), *kept)


def _typed(default: Any, values: Mapping[str, Any]) -> Any:
    """`default` with the fields that `values` has, each of the default's type."""

    def like(old: Any, new: Any) -> Any:
        if isinstance(old, tuple):
            return tuple(like(old[0], item) for item in new) if old else old
        return new if isinstance(new, Path) and old == choices.FRAME else type(old)(new)

    return replace(
        default, **{name: like(old, values[name]) for name, old in vars(default).items() if name in values}
    )


def _require(name: str, value: Any, allowed: Collection[Any]) -> None:
    if value not in allowed:
        raise InputError(f"The saved {name} is {value!r}; it must be one of {', '.join(map(str, allowed))}.")

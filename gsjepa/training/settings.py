"""Everything that decides a training run. Loading this does not load torch."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from difflib import get_close_matches
from math import inf
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from gsjepa.errors import InputError
from gsjepa.model.config import Config, within

T = TypeVar("T")

PRESETS = Path(__file__).parent / "presets"

# Such as .5 and 1., which TOML does not allow.
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Data:
    worlds: dict[str, float] = field(default_factory=dict)  # names and shares, used if no scene is given
    scenes: int = within(6000, 1, 1_000_000)  # generated for training
    validation_scenes: int = within(192, 1, 100_000)
    motion: str = ""  # a folder of BVH files, for the world `people`
    exclude: tuple[str, ...] = ()  # patterns of file names in it that are kept for testing
    held_out: float = within(0.15, 0.01, 0.9)  # of the user's scenes, or of one scene's time
    matcher: bool = False  # ignore ids and find correspondence by transport
    actions: bool = True  # use the actions of scenes that have them
    gaussians: int = within(16, 1, 100_000)  # tokens drawn from a scene; more if it has more groups
    lengths: tuple[int, ...] = (2, 3, 4, 4, 4, 5, 6, 8, 8, 8, 8, 8)  # of context, drawn for each sample
    full_windows: bool = False  # use only context frames with all of their history and their longest route
    in_epochs: bool = False  # go through every context frame once, in a new order, before any comes again
    routes: tuple[tuple[int, ...], ...] = ((1,), (1, 1), (2, 2), (1, 1, 2), (4, 4), (2, 2, 4))  # one a step
    cycle_horizons: bool = False  # horizons take turns, and the route is drawn among theirs (D.2)


@dataclass(frozen=True)
class Loss:
    """The weights of eq. 49, and the forms of its terms."""

    endpoint: float = 0.05
    discount: float = within(0.9, 1e-6, 1)  # the gamma of eq. 17
    every_cut: bool = True  # the endpoint loss counts each cut of the route, not only its end
    path: float = 0.05
    composition: float = 0.05
    geometry: float = 1.0
    composed_geometry: bool = True
    relative: bool = True  # lengths count in units of each scene's baseline error
    centre: float = 1.0  # weighs a Huber penalty of slope 1
    huber: float = within(0.02, 1e-9, inf)  # its threshold
    covariance: float = 0.01
    covariance_distance: Literal["affine-invariant", "log-cholesky"] = "affine-invariant"
    jitter: float = 0.0  # added to decoded variances between the segments of a route (D.3)
    existence: float = 1.0
    se3: float = 0.05
    se3_distance: Literal["twist", "controlled"] = "twist"  # eq. 41 about the centroid, or that of D.3
    match: float = 0.1
    rigid: float = 0.0
    smooth: float = 0.0
    static: float = 0.0
    representation: float = 0.02


@dataclass(frozen=True)
class Settings:
    seed: int = within(0, 0, 2**32)
    steps: int = within(20_000, 1, inf)
    batch: int = within(32, 1, 100_000)  # samples a step, in each process
    optimiser: Literal["adamw", "soap"] = "adamw"
    learning_rate: float = 2e-3
    final_learning_rate: float = 1e-5
    warm_up: int = 100
    weight_decay: float = 0.01
    gradient_clip: float = within(1.0, 1e-9, inf)
    teacher_momentum: float = within(0.99, 0, 1)
    validate_every: int = within(250, 1, inf)
    validation_samples: int = within(768, 1, 1_000_000)
    model: Config = field(default_factory=Config)
    data: Data = field(default_factory=Data)
    loss: Loss = field(default_factory=Loss)


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def preset(name: str) -> Settings:
    """A preset's file may start from another, named by its `preset` key."""
    if name not in preset_names():
        raise InputError(f"There is no preset {name!r}; choose {', '.join(preset_names())}.")
    changes = read_toml(PRESETS / f"{name}.toml")
    return changed(
        preset(changes.pop("preset")) if "preset" in changes else Settings(), changes, f"Preset {name}"
    )


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from None


def parse_assignment(text: str) -> dict[str, Any]:
    """`loss.path=0.5`. A value that is not TOML is a string, so a path needs no quotes."""
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text} has no value; write it like --set loss.path=0.5.")
    try:
        changes = tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        changes = float(value) if _NUMBER.fullmatch(value) else value
    for part in reversed(name.strip().split(".")):
        changes = {part: changes}
    return changes


def changed(settings: T, changes: Mapping[str, Any], source: str, prefix: str = "") -> T:
    """`settings` with nested `changes`, each checked by name, type and range. `source` begins any message."""
    assert is_dataclass(settings) and not isinstance(settings, type)
    known, types = {each.name: each for each in fields(settings)}, get_type_hints(type(settings))
    values = {}
    for name, value in changes.items():
        if name not in known:
            near = get_close_matches(prefix + name, _names(Settings()), 1)
            remedy = f"did you mean {near[0]}?" if near else f"choose from {', '.join(known)}."
            raise InputError(f"{source}: there is no setting {prefix}{name}; {remedy}")
        if is_dataclass(types[name]) and isinstance(value, Mapping):
            values[name] = changed(getattr(settings, name), value, source, f"{prefix}{name}.")
            continue
        try:
            values[name] = _converted(value, types[name], *known[name].metadata.get("range", (0, inf)))
        except ValueError as wanted:
            raise InputError(f"{source}: {prefix}{name} is {value!r}; it must be {wanted}.") from None
    return replace(settings, **values)


def _converted(value: Any, kind: Any, low: float, high: float) -> Any:
    form, parts = get_origin(kind), get_args(kind)
    if form is Literal:
        if value not in parts:
            raise ValueError(" or ".join(parts))
    elif form is tuple:
        if not isinstance(value, list | tuple):
            raise ValueError("a list in square brackets")
        return tuple(_converted(item, parts[0], max(low, 1), high) for item in value)
    elif form is dict or is_dataclass(kind):
        if not isinstance(value, Mapping):
            raise ValueError("a table of names and values")
        return {name: _converted(item, parts[1], low, high) for name, item in value.items()}
    elif kind in (int, float):
        if type(value) not in (int, float) or not low <= value <= min(high, 1e300) or kind(value) != value:
            span = f"of {low:g} or more" if high == inf else f"from {low:g} to {high:g}"
            raise ValueError(f"a {'whole ' * (kind is int)}number {span}")
        return kind(value)
    elif not isinstance(value, kind):
        raise ValueError("true or false" if kind is bool else "text in quotes")
    return value


def _names(settings: Any, prefix: str = "") -> list[str]:
    names: list[str] = []
    for name, value in vars(settings).items():
        names += _names(value, f"{prefix}{name}.") if is_dataclass(value) else [prefix + name]
    return names

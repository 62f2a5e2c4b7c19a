"""An `Arrangement` as a `.gsview` file: JSON, with paths relative to the file. Reading one runs no code."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from gsjepa.atomic import atomic_write
from gsjepa.errors import InputError
from gsjepa.forecast.routes import checked_partition
from gsjepa.io.faults import reading
from gsjepa.io.patterns import matches
from gsjepa.model.catalogue import bundled_models, names_code
from gsviewer.inspection.arrangement import Arrangement
from gsviewer.inspection.choices import Look, Options
from gsviewer.inspection.demo import Demo
from gsviewer.inspection.models import Model
from gsviewer.inspection.opening import TOYBOX, Opened
from gsviewer.inspection.palette import THEMES
from gsviewer.inspection.views import VIEWS

SUFFIX = ".gsview"
VERSION = 1
DEMOS = {demo.name: demo for demo in (TOYBOX, *(demo for view in VIEWS for demo in view.demos))}

_MOST_BYTES = 50 * 2**20


class SceneMoved(InputError):
    def __init__(self, view: Path, scene: Path) -> None:
        super().__init__(f"{view} shows {scene}, which is not there. Give its new place after the view.")
        self.view, self.scene = view, scene


def write_view(arrangement: Arrangement, path: Path) -> None:
    options, look, opened = arrangement.options, arrangement.look, arrangement.options.scene
    assert look and arrangement.orbit and arrangement.selection and isinstance(opened, Opened)
    if opened.source is None:
        raise InputError("This scene is in no file. Write it with gsjepa.save, and open that to save a view.")
    folder = Path(os.path.realpath(path.expanduser())).parent

    def encode(value: Any) -> Any:
        if isinstance(value, Path):
            # Windows has no relative path from one drive to another.
            place = Path(os.path.realpath(value.expanduser()))
            relative = os.path.relpath(place, folder) if place.drive == folder.drive else place
            stored = {"$path": Path(relative).as_posix()}
            # What lies outside the view's folder may stay behind when that folder moves.
            return stored if place.is_relative_to(folder) else stored | {"absolute": str(place)}
        if isinstance(value, Demo):
            return {"$demo": value.name}
        if isinstance(value, Model):
            bundled = isinstance(value.source, str) and value.source in bundled_models()
            return {"$model": value.path or value.name} if value.path or bundled else {"$code": value.name}
        return sorted(value) if isinstance(value, frozenset | set) else value.tolist()

    stored = {
        "format": "gsview",
        "version": VERSION,
        "scene": opened.source,
        "model": Model(options.model, options.device),
        "view": options.view,
        "at": options.at,
        "partition": options.partition,
        "frame": arrangement.frame,
        "orbit": asdict(arrangement.orbit),
        "camera": arrangement.camera,
        "look": vars(look) | {"theme": look.theme.name},
        "selection": asdict(arrangement.selection),
        "state": arrangement.state,
    }
    with atomic_write(path) as temporary:
        temporary.write_text(json.dumps(stored, indent=1, default=encode) + "\n")


def split_source(source: Any) -> tuple[Path | None, Any]:
    """The saved view among some paths, and the scene that the others name."""
    given = list(source) if isinstance(source, list | tuple | set) else [source]
    views = [it for it in given if isinstance(it, str | os.PathLike) and Path(it).suffix.lower() == SUFFIX]
    if not views:
        return None, source
    if len(views) > 1:
        raise InputError(f"{views[0]} and {views[1]} are both saved views; open one at a time.")
    rest = [it for it in given if it != views[0]]
    scene = rest[0] if len(rest) == 1 else type(source)(rest) if rest else None
    return Path(os.path.realpath(os.path.expanduser(views[0]))), scene  # noqa: PTH111 - as in gsjepa.open


def read_view(path: Path, scene: Any, given: Options, *, lenient: bool = False) -> Arrangement:
    """A `scene`, and whatever else `given` sets, takes the place of what was saved.

    With `lenient`, models that are not there are left out.
    """
    from gsviewer.inspection.saved_view_schema import checked_view

    code: list[str] = []
    missing: list[str] = []

    def decode(value: Any) -> Any:
        match value:
            case {"$path": str(relative)}:
                near = Path(os.path.normpath(path.parent / relative))
                return near if _is_there(near) else Path(str(value.get("absolute", near)))
            case {"$model": name}:
                if (name := decode(name)) is None:
                    return None
                if not lenient or name in bundled_models() or _is_there(Path(str(name))):
                    return str(name)
                missing.append(str(name))
            case {"$code": str(name)}:
                code.append(name)
            case str() if names_code(value):
                code.append(value)
            case Mapping():
                return {key: decode(each) for key, each in value.items()}
            case list():
                return [decode(each) for each in value]
            case _:
                return value

    with reading(path):
        if path.stat().st_size > _MOST_BYTES:
            raise InputError("is too large to be a saved view.")
        stored = checked_view(json.loads(path.read_bytes()), VERSION)
        model, state = decode(stored.model) if given.model is None else None, decode(stored.state)
        if not isinstance(model, str | None):
            raise InputError("names no model. Correct it, or save it again.")
        partition, look = checked_partition(stored.partition), stored.look.model_dump()
        look["theme"] = THEMES[stored.look.theme]
        moved = scene is not None
        scene = scene if moved else _scene(decode(stored.scene))
    first = scene[0] if isinstance(scene, list) else scene
    if not moved and isinstance(first, Path) and not _is_there(first):
        raise SceneMoved(path, first)
    saved = Options(scene, model, stored.at, partition, stored.view, colour_by=look["colour_by"])
    chosen = {it.name: value for it in fields(given) if (value := getattr(given, it.name)) != it.default}
    options = replace(saved, **chosen | {"scene": scene})
    elsewhen = {"at", "partition", "view"} & set(chosen)
    return Arrangement(
        options,
        state if options.view == stored.view else {},
        None if elsewhen else stored.frame,
        Look(**look).under(given),
        stored.orbit.with_up(options.up) if options.up else stored.orbit,
        stored.camera,
        None if elsewhen else stored.selection,
        tuple(name for name in code if name not in map(str, chosen.values())),
        tuple(missing),
    )


def _is_there(path: Path) -> bool:
    return os.path.exists(path) or bool(matches(path))  # noqa: PTH110 - it never raises


def _scene(stored: Any) -> Any:
    match stored:
        case {"$demo": str(name)} if name in DEMOS:
            return DEMOS[name]
        case Path() | [Path(), *_]:
            return stored
    raise InputError("names no scene that this release knows.")

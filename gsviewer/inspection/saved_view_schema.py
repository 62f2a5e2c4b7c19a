"""What a `.gsview` file must hold. Apart from its reader, since pydantic takes a moment to import."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from gsjepa.errors import InputError
from gsjepa.io.faults import too_new
from gsviewer.inspection.choices import Selection
from gsviewer.inspection.palette import THEMES
from gsviewer.inspection.views import VIEWS
from gsviewer.rendering import RENDERERS, STYLES, Orbit


def _one_of(*names: str) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"it is none of {', '.join(names)}")
        return name

    return AfterValidator(check)


def _usable(orbit: Orbit) -> Orbit:
    if not (orbit.distance > 0 and 0 < orbit.fov < math.pi):
        raise ValueError("its distance and field of view give no camera")
    return orbit


def _counted(selection: Selection) -> Selection:
    if not all(0 <= (number or 0) < 2**63 for number in vars(selection).values()):
        raise ValueError("its numbers are out of range")
    return selection


class _Finite(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class StoredLook(_Finite):
    style: Annotated[str, _one_of(*STYLES)]
    renderer: Annotated[str, _one_of(*RENDERERS)]
    colour_by: str
    size: float = Field(gt=0)
    opacity: float = Field(gt=0)
    trails: bool
    hidden: frozenset[int]
    isolated: int | None
    theme: Annotated[str, _one_of(*THEMES)]


class StoredView(_Finite):
    scene: Any
    model: str | dict[str, Any]
    view: Annotated[str, _one_of(*(view.name for view in VIEWS))]
    at: int
    partition: tuple[int, ...]
    frame: int = Field(ge=0)
    orbit: Annotated[Orbit, AfterValidator(_usable)]
    camera: str | None
    look: StoredLook
    selection: Annotated[Selection, AfterValidator(_counted)]
    state: dict[str, Any]


def checked_view(content: Any, newest: int) -> StoredView:
    """Its messages follow the file's name."""
    match content:
        case {"format": "gsview", "version": int(version)}:
            if version > newest:
                raise too_new("a saved view of", version, newest)
        case _:
            raise InputError("is not a saved view. Make one with File > Save View.")
    try:
        return StoredView.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise InputError(f"has a faulty {where} ({fault['msg']}). Correct it, or save it again.") from None

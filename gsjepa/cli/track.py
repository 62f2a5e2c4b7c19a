"""`gsjepa track`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from gsjepa.cli.running import progress_bar

if TYPE_CHECKING:
    from gsjepa.scene import Trajectory


def track(
    scene: Annotated[list[str], Argument(help="A folder of frames, a glob, a sequence file or the frames.")],
    output: Annotated[
        str | None,
        Option("--output", "-o", help="Write the tracked scene: a .gstraj, or a new folder of PLY frames."),
    ] = None,
    ids: Annotated[str | None, Option(help="An extra column that holds ids.")] = None,
    groups: Annotated[str | None, Option(help="An extra column that holds motion groups.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON alone.")] = False,
) -> None:
    """Give every Gaussian an id, its lineage and a motion group, from past frames alone."""
    from gsjepa import io, tracking
    from gsjepa.cli.tables import print_table

    if output is not None:
        io.refuse_overwriting(scene, output)
    sequence = io.open(scene)
    for note in sequence[0].notes:
        print(f"Note: {note}", file=sys.stderr)
    with progress_bar() as progress:
        tracked = tracking.track(sequence, ids=ids, groups=groups, progress=progress)
        if output is not None:
            io.save(tracked, output, progress=progress)
    frames = _describe(tracked)
    if as_json:
        print(json.dumps({"scene": sequence.name, "output": output, "frames": frames}, indent=2))
        return
    header = [name.replace("_", " ") for name in frames[0]]
    print_table(sequence.name, header, [list(frame.values()) for frame in frames])
    print(
        f"\nWrote {output}" if output else "\nNothing was written; add -o tracked.gstraj to keep the result."
    )


def _describe(scene: "Trajectory") -> list[dict[str, Any]]:
    import numpy as np

    from gsjepa.scene.arrays import as_numpy

    rows, earlier = [], np.zeros(0, np.int64)
    for index, frame in enumerate(scene):
        columns = {**frame.columns(), **frame.extras}
        ids, groups, rigid, still = (
            as_numpy(columns[name][frame.valid]) for name in ("ids", "groups", "rigid", "still")
        )
        kept = int(np.isin(ids, earlier).sum())
        rows.append(
            {
                "frame": index,
                "gaussians": len(ids),
                "kept_ids": kept,
                "new_ids": len(ids) - kept,
                "groups": len(np.unique(groups)),
                "rigid_groups": len(np.unique(groups[rigid])),
                "still_groups": len(np.unique(groups[still])),
            }
        )
        earlier = ids
    return rows

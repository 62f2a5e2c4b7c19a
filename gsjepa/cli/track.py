"""`gsjepa track`."""

import json
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gsjepa.cli.options import Json
from gsjepa.cli.running import progress_bar

if TYPE_CHECKING:
    from gsjepa.scene import Gaussians


def track(
    scene: Annotated[list[str], Argument(help="A folder of frames, a glob, a sequence file or the frames.")],
    output: Annotated[
        str | None,
        Option("--output", "-o", help="Write the tracked scene: a .gstraj, or a new folder of PLY frames."),
    ] = None,
    ids: Annotated[str | None, Option(help="An extra column that holds ids.")] = None,
    groups: Annotated[str | None, Option(help="An extra column that holds motion groups.")] = None,
    as_json: Json = False,
) -> None:
    """Give every Gaussian an id, its lineage and a motion group, from past frames alone."""
    from gsjepa import io
    from gsjepa.cli.tables import print_table
    from gsjepa.scene import LazyFrames
    from gsjepa.tracking.sequence import tracked_frames

    if output is not None:
        io.refuse_overwriting(scene, output)
    sequence = io.open(scene)
    for note in sequence[0].notes:
        print(f"Note: {note}", file=sys.stderr)
    frames: list[dict[str, int]] = []
    with progress_bar() as progress:
        # Each frame is tracked as the writer asks for it, so a long sequence is never all in memory.
        tracked = _described(tracked_frames(sequence, ids, groups, progress), frames)
        if output is not None:
            io.save(sequence.with_frames(LazyFrames(len(sequence), lambda _: next(tracked))), output)
        deque(tracked, 0)
    if as_json:
        print(json.dumps({"scene": sequence.name, "output": output, "frames": frames}, indent=2))
        return
    header = [name.replace("_", " ") for name in frames[0]]
    print_table(sequence.name, header, [list(frame.values()) for frame in frames])
    print(
        f"\nWrote {output}" if output else "\nNothing was written; add -o tracked.gstraj to keep the result."
    )


def _described(frames: Iterable["Gaussians"], table: list[dict[str, int]]) -> Iterator["Gaussians"]:
    """Adds a row to `table` for each frame that passes."""
    import numpy as np

    from gsjepa.scene.arrays import as_numpy

    earlier = np.zeros(0, np.int64)
    for index, frame in enumerate(frames):
        columns, valid = frame.columns() | frame.extras, as_numpy(frame.valid)
        ids, groups, rigid, still = (
            as_numpy(columns[name])[valid] for name in ("ids", "groups", "rigid", "still")
        )
        kept = int(np.isin(ids, earlier).sum())
        _, firsts = np.unique(groups, return_index=True)
        table.append(
            {
                "frame": index,
                "gaussians": len(ids),
                "kept_ids": kept,
                "new_ids": len(ids) - kept,
                "groups": len(firsts),
                "rigid_groups": int(rigid[firsts].sum()),
                "still_groups": int(still[firsts].sum()),
            }
        )
        earlier = ids
        yield frame

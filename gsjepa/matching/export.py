"""A match as files and as plain numbers."""

import csv
from os import PathLike
from typing import Any

from scipy.sparse import save_npz

from gsjepa.atomic import atomic_write
from gsjepa.matching.result import Match


def write_events(found: Match, path: str | PathLike[str]) -> None:
    """CSV with one row for each event. `sources` and `targets` are row numbers, separated by spaces."""
    with atomic_write(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["kind", "sources", "targets", "confidence"])
        for event in found.events:
            rows = (" ".join(map(str, side)) for side in (event.sources, event.targets))
            table.writerow([event.kind, *rows, f"{event.confidence:.4f}"])


def write_plan(found: Match, path: str | PathLike[str]) -> None:
    """For `scipy.sparse.load_npz`."""
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        save_npz(file, found.plan)


def summary(found: Match) -> dict[str, Any]:
    edges = found.edges
    return {
        "source_rows": len(found.source),
        "target_rows": len(found.target),
        "persistent_mass": float(edges.mass[edges.persistent].sum()),
        "transported_mass": float(edges.mass[~edges.persistent].sum()),
        "unmatched_source": float(found.unmatched_source.sum()),
        "unmatched_target": float(found.unmatched_target.sum()),
        "events": found.events.counts(),
    }

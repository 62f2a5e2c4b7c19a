"""`gsjepa info`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

from gsjepa.cli.options import Json
from gsjepa.cli.running import progress_bar

_REMARKS_SHOWN = 20


def info(
    scene: Annotated[list[str], Argument(help="A file, a folder of frames, a glob or several frames.")],
    quick: Annotated[bool, Option("--quick", help="Read the first frame only.")] = False,
    as_json: Json = False,
) -> None:
    """Say what a scene holds, and what was noticed in it."""
    from gsjepa import io
    from gsjepa.io.description import describe

    with progress_bar() as progress:
        report = describe(io.open(scene), not quick, progress)
    report["cameras"] = len(io.dataset_views(scene))
    if as_json:
        print(json.dumps(report, indent=2))
        return
    facts = [f"  {label:<16}{value}" for label, value in _facts(report).items() if value]
    for line in (report["name"], *facts, *_remarks(report)):
        # Names come from the file, and must not steer the terminal.
        print("".join(char if char.isprintable() else ascii(char)[1:-1] for char in line))


def _facts(report: dict[str, Any]) -> dict[str, str | None]:
    frames, times, bounds = report["frames"], report["times"], report["bounds"]
    fewest, most = report["gaussians"]["fewest"], report["gaussians"]["most"]
    return {
        "frames": f"{frames:,}"
        + (f" ({report['frames_read']:,} read)" if report["frames_read"] < frames else ""),
        "Gaussians": f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}",
        "times": f"{times[0]:g} to {times[1]:g}" if times != [0, frames - 1] else None,
        "harmonics": f"degree {report['sh_degree']}",
        "ids": "yes" if report["ids"] else "no",
        "groups": str(report["groups"] or "no"),
        "features": report["features"] and f"{report['features']} a Gaussian",
        "existence": "yes" if report["existence"] else None,
        "extras": ", ".join(report["extras"]),
        "actions": report["actions"] and " x ".join(map(str, report["actions"])),
        "bounds": bounds
        and ", ".join(f"{axis} {a:.4g} to {b:.4g}" for axis, a, b in zip("xyz", *bounds, strict=True)),
        "median scale": bounds and f"{report['median_scale']:.4g}",
        "median opacity": bounds and f"{report['median_opacity']:.3g}",
        "up": report["up"],
        "cameras": report["cameras"] and f"{report['cameras']:,}",
    }


def _remarks(report: dict[str, Any]) -> Iterator[str]:
    lines = [f"Frame {fault['frame']} is broken: {fault['message']}" for fault in report["broken"]]
    for note in report["notes"]:
        first, *others = note["frames"]
        where = f" (frame {first} and {len(others):,} more)" if others else f" (frame {first})"
        lines.append(f"Note{'' if len(note['frames']) == report['frames'] else where}: {note['message']}")
    yield from lines[:_REMARKS_SHOWN]
    if len(lines) > _REMARKS_SHOWN:
        yield f"There are {len(lines) - _REMARKS_SHOWN:,} more; --json lists them all."

"""Time and peak memory of every feature, through Python, the commands and the window, at four sizes.

python benchmarks/features.py [--sizes N...] [--only FEATURE...] [--through python command window]

A command, and the window up to its first whole picture, are timed from outside, in a new process. Python is
timed in a process that has done the same job once on another scene. The window needs a display: use xvfb-run.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from feature_calls import FEATURES, FORECAST, empty_the_output_folder

HERE = Path(__file__).resolve().parent
INTERFACES = ("python", "command", "window")
WARM_UP = 3_000  # Gaussians
# Users' Pythons keep their bytecode, and the benchmark must not change their preferences.
WITH_DISPLAY = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "GSVIEWER_SETTINGS": "out"}
NO_DISPLAY = WITH_DISPLAY | {"DISPLAY": "", "WAYLAND_DISPLAY": ""}


def run(*arguments, environment=NO_DISPLAY):
    """Python's output, seconds and peak KiB."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        for file in (output, errors):
            file.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{errors.read().decode()}")
        return output.read().decode(), seconds, usage.ru_maxrss


def scene(root, count, seed, *, saved_view):
    folder = root / f"{count}-{seed}"
    if not (folder / "frames/time_00011.ply").exists():
        run(HERE / "feature_scenes.py", folder, count, seed)
    if saved_view and not (folder / "saved.gsview").exists():
        with chdir(folder):
            run("-m", "gsviewer", "render", *FORECAST.split(), "-o", "saved.gsview")
    return folder


def calls(interface, name, folders, environment=NO_DISPLAY):
    """Sizes rise, so the process's peak after each is that size's own."""
    output, _, _ = run(HERE / "feature_calls.py", interface, name, *folders, environment=environment)
    return [tuple(map(float, line.split())) for line in output.splitlines()]


def command(name, folder):
    with chdir(folder):
        empty_the_output_folder()
        return run("-m", *FEATURES[name].command.split())[1:]


def window(name, folder):
    start = time.time()
    ((shown, peak),) = calls("window", name, [folder], WITH_DISPLAY)
    return shown - start, peak


def rows(name, interfaces, first, folders):
    if "python" in interfaces:
        ours = calls("python", name, [first, *folders])[1:]
        yield "Python", [cell(*it) for it in ours]
        if FEATURES[name].peer:
            pairs = zip(calls("peer", name, [first, *folders])[1:], ours, strict=True)
            yield "peer's time over ours", [f"{peer[0] / own[0]:.2g}x" for peer, own in pairs]
    if "command" in interfaces and FEATURES[name].command:
        yield "command", [cell(*command(name, folder)) for folder in folders]
    if "window" in interfaces and FEATURES[name].window:
        yield "window", [cell(*window(name, folder)) for folder in folders]


def cell(seconds, peak):
    return f"{seconds:.{2 if seconds < 1 else 3}g} s, {peak / 2**20:.1f} GiB"


def start_up():
    from gsjepa.cli.app import app
    from gsviewer.cli.app import SUBCOMMANDS

    names = [it.callback.__name__ for it in app.registered_commands] + [
        it.name for it in app.registered_groups
    ]
    lines = [f"gsjepa {name}" for name in ("", *names)]
    lines += [f"gsviewer {name}" for name in ("", *(it.__name__ for it in SUBCOMMANDS))]
    seconds, slowest = max((run("-m", *line.split(), "--help")[1], line) for line in lines)
    print(f"The slowest of {len(lines)} --help: {seconds:.2f} s ({slowest})")
    _, median, _ = sorted(run("-c", "import torch")[1:] for _ in range(3))
    print(f"A Python that only imports torch: {cell(*median)}\n", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    everything = ["start-up", *FEATURES]
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000, 1_000_000])
    parser.add_argument("--only", nargs="+", choices=everything, default=everything, metavar="FEATURE")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the scenes between runs")
    chosen = parser.parse_args()
    if "start-up" in chosen.only:
        start_up()
    with tempfile.TemporaryDirectory() as scratch:
        root, sizes = (chosen.keep or Path(scratch)).resolve(), sorted(chosen.sizes)
        wanted = [(WARM_UP, chosen.seed + 1), *((size, chosen.seed) for size in sizes)]
        first, *folders = (scene(root, *it, saved_view="reopen-view" in chosen.only) for it in wanted)
        print("| Feature | Through |", " | ".join(f"{size:,}" for size in sizes), "|")
        print("| --- " * (2 + len(sizes)) + "|")
        for name in filter(chosen.only.__contains__, FEATURES):
            for interface, cells in rows(name, chosen.through, first, folders):
                print(f"| {name} | {interface} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

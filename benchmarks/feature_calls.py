"""The features that `features.py` times, each run in a folder that `feature_scenes.py` wrote.

python benchmarks/feature_calls.py INTERFACE FEATURE FOLDER...    # prints seconds and KiB for each folder
"""

import os
import resource
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

import gsjepa
import gsviewer
import gsviewer.cli

FIRST = "frames/time_00000.ply"
AT, ROUTE = 7, (2, 2)
FORECAST = "frames --at 7 --partition 2,2"


def open_frame():
    return gsjepa.open(FIRST)[0].active


def open_with_plyfile():
    """As 3DGS's own loader does it."""
    import numpy as np
    import torch
    from plyfile import PlyData

    rows = PlyData.read(FIRST)["vertex"].data
    prefixes = ("x", "y", "z"), "f_dc", "f_rest", "opacity", "scale", "rot"
    names = ([name for name in rows.dtype.names if name.startswith(prefix)] for prefix in prefixes)
    return [torch.from_numpy(np.stack([rows[name] for name in each], 1)) for each in names]


def describe():
    from gsjepa.io.description import describe
    from gsjepa.progress import silent

    return describe(gsjepa.open("frames"), True, silent)


def convert():
    gsjepa.save(gsjepa.open("frames"), "out/scene.gstraj")


def convert_with_plyfile():
    import numpy as np
    from plyfile import PlyData

    with Path("out/scene.npz").open("wb") as file:
        np.savez(file, *(PlyData.read(path)["vertex"].data for path in sorted(Path("frames").iterdir())))
        os.fsync(file.fileno())


def track():
    return [frame.groups for frame in gsjepa.track(gsjepa.open("frames"))]


def match():
    return gsjepa.match(gsjepa.open(FIRST)[0], gsjepa.open("shuffled.ply")[0]).events.counts()


def compare(model="default"):
    found = gsjepa.compare(gsjepa.load_model(model), gsjepa.open("frames"), AT, ROUTE)
    return found.fde, found.se3_disagreement


def evaluate():
    from gsjepa.forecast.evaluation import evaluate

    return evaluate(gsjepa.load_model(), [gsjepa.open("frames")], most=2)


def fine_tune(steps, **options):
    from gsjepa.training.loop import train
    from gsjepa.training.run_folder import Recipe
    from gsjepa.training.settings import preset

    train("out/run", Recipe(preset("finetune"), ("frames",), "default"), steps=steps, **options)


def fine_tuning_step():
    ends = []
    fine_tune(9, watch=lambda status: ends.append(time.perf_counter()))
    return median(later - earlier for earlier, later in pairwise(ends))


def show(view, **options):
    with chdir("out"):
        gsviewer.show("../frames", view=view, at=AT, **options)


def run_command(line):
    sys.argv = line.split()
    with suppress(SystemExit):
        gsviewer.cli.main()
    assert any(Path("out").iterdir()), f"{line} wrote nothing"


@dataclass(frozen=True)
class Feature:
    command: str
    python: Callable[[], object] | None = None  # without one, the command runs in a process that has started
    peer: Callable[[], object] | None = None
    window: str = ""  # the view to start in
    times_itself: bool = False


FEATURES = {
    "open": Feature(f"gsjepa info {FIRST}", open_frame, open_with_plyfile),
    "info": Feature("gsjepa info frames", describe),
    "convert": Feature("gsjepa convert frames out/scene.gstraj", convert, convert_with_plyfile),
    "track": Feature("gsjepa track frames", track),
    "match": Feature(f"gsjepa match {FIRST} shuffled.ply", match),
    "compare": Feature(f"gsjepa compare {FORECAST}", compare, partial(compare, "constant-velocity")),
    "evaluate": Feature("gsjepa evaluate default frames --contexts 2", evaluate),
    "fine-tune": Feature("gsjepa train frames -o out/run --from default --steps 1", partial(fine_tune, 1)),
    "fine-tuning-step": Feature("", fine_tuning_step, times_itself=True),
    "scene": Feature(
        "gsviewer render frames --at 7 --view scene -o out/a.png", partial(show, "scene"), window="scene"
    ),
    "paths": Feature(
        f"gsviewer render {FORECAST} -o out/a.png", partial(show, "paths", partition=ROUTE), window="paths"
    ),
    "correspondence": Feature(
        "gsviewer render frames --at 7 --view correspondence -o out/a.png",
        partial(show, "correspondence"),
        window="correspondence",
    ),
    "playback": Feature("gsviewer render frames --view scene --size 1280x720 -o out/a.mp4"),
    "turntable": Feature(f"gsviewer render {FIRST} --size 1280x720 --rate 10 -o out/a.mp4"),
    "gif": Feature(f"gsviewer render {FIRST} --rate 10 -o out/a.gif"),
    "table": Feature(f"gsviewer render {FORECAST} -o out/a.csv"),
    "plot": Feature(f"gsviewer render {FORECAST} --what horizon -o out/a.svg"),
    "save-view": Feature(f"gsviewer render {FORECAST} -o out/a.gsview"),
    "reopen-view": Feature("gsviewer render saved.gsview -o out/a.png"),
}


def first_picture(view):
    """Starts as the command does, and prints the time of day at which every viewport has been drawn."""
    from gsviewer.inspection.memory import share_one_heap

    share_one_heap()
    window = gsviewer.show("frames", view=view, at=AT, partition=ROUTE, block=False)
    from PySide6.QtCore import QEventLoop

    from gsviewer.ui.launch import own_event_loop

    loop, exposure = QEventLoop(), window.inspector.stage.exposure
    exposure.changed.connect(lambda: exposure.value and all(exposure.value.pictures) and loop.exit(0))
    window.inspector.refused.connect(lambda: loop.exit(1))
    with own_event_loop():
        assert loop.exec() == 0, "the window refused the scene"
        window.repaint()
        print(time.time(), peak(), flush=True)
        window.close()


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def empty_the_output_folder():
    shutil.rmtree("out", ignore_errors=True)
    Path("out").mkdir()


def seconds(feature, call):
    empty_the_output_folder()
    with redirect_stdout(sys.stderr):
        start = time.perf_counter()
        result = call()
        return result if feature.times_itself else time.perf_counter() - start


def time_call(feature, call):
    """A quick call is repeated. Only its first run counts for memory, as later ones find the cache full."""
    start = time.perf_counter()
    times, memory = [seconds(feature, call)], peak()
    while len(times) < 5 and time.perf_counter() - start < 0.4:
        times.append(seconds(feature, call))
    print(median(times), memory, flush=True)


if __name__ == "__main__":
    interface, name, *folders = sys.argv[1:]
    feature = FEATURES[name]
    own = feature.python or partial(run_command, feature.command)
    for folder in folders:
        with chdir(folder):
            if interface == "window":
                first_picture(feature.window)
            else:
                time_call(feature, feature.peer if interface == "peer" else own)

"""Five minutes of fine-tuning on real cube tosses, scored on other tosses beside the default model.

python benchmarks/fine_tuning.py DATA_FOLDER
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from forecasting import measure, print_heads, report, windows
from forecasting_scenes import tosses

import gsjepa

TRAINING, TESTING = range(450), range(450, 550)


def main(data: Path) -> None:
    recordings = data / "motion" / "cube_tosses.npz"
    with TemporaryDirectory() as folder:
        scenes, run = Path(folder, "tosses"), Path(folder, "run")
        for number, toss in enumerate(tosses(recordings, TRAINING)):
            gsjepa.save(toss, scenes / f"toss_{number}.gstraj")
        start = time.perf_counter()
        command = ["gsjepa", "train", scenes, "-o", run, "--from", "default", "--minutes", "5"]
        subprocess.run([sys.executable, "-m", *command], check=True)
        print(f"That took {time.perf_counter() - start:.0f} s.")
        models = {"default": gsjepa.load_model(), "fine-tuned": gsjepa.load_model(run)}
    held_out = tosses(recordings, TESTING)
    print_heads()
    for context in (8, 4):
        for name, model in models.items():
            report(f"{name}, {context} frames", measure(model, windows(held_out, context, 3)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

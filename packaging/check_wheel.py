"""Builds the wheel, and runs both commands from it outside the checkout, on this Python's dependencies."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_SAVE_DEMO = "import gsjepa, gsjepa.worlds as w; gsjepa.save(w.demo(), 'demo.gstraj')"
_LOCATE = "import gsjepa, gsviewer; print(gsjepa.__file__, gsviewer.__file__, sep='\\n')"


def check(folder: Path) -> None:
    site = folder / "site"

    def run(*command: str | Path) -> str:
        environment = os.environ | {"PYTHONPATH": str(site), "XDG_DATA_HOME": str(folder / "share")}
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)

    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, wheel)
    homes = run(sys.executable, "-c", _LOCATE).splitlines()
    assert all(Path(home).is_relative_to(site) for home in homes), f"the checkout was imported: {homes}"
    checkpoints = {path.relative_to(ROOT) for path in ROOT.glob("gsjepa/model/checkpoints/*.safetensors")}
    assert checkpoints, "the checkout has no checkpoint"
    assert all((site / path).is_file() for path in checkpoints), "the wheel lacks a checkpoint"

    run(sys.executable, "-c", _SAVE_DEMO)
    route = "demo.gstraj", "--model", "default", "--at", "20", "--partition", "4,4"
    errors = json.loads(run(site / "bin/gsjepa", "compare", *route, "--json"))["fde"]
    assert errors["direct"] < errors["static"], f"the wheel's model predicts nothing: {errors}"
    run(site / "bin/gsviewer", "render", *route, "-o", "demo.png")
    assert (folder / "demo.png").read_bytes().startswith(b"\x89PNG")
    if sys.platform == "linux":
        run(site / "bin/gsviewer", "desktop")
        assert list(folder.glob("share/icons/**/gsviewer.svg")), "the wheel lacks its icon"
    print(f"{wheel.name} compares and renders outside the checkout.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))

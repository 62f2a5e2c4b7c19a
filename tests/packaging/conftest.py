import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "packaging" / "bootstrap.py"

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "toy"
version = "1"
dependencies = ["open3d>=0.20"]
optional-dependencies = { dev = ["pip"] }
"""

# Builds, with no download, a project whose two commands report how they were called.
BACKEND = """
import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    files = {
        "toy.pth": os.getcwd(),
        "toy-1.dist-info/METADATA": "Metadata-Version: 2.1\\nName: toy\\nVersion: 1",
        "toy-1.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any",
        "toy-1.dist-info/entry_points.txt": "[console_scripts]\\ngsviewer = toy:main\\npytest = toy:main",
        "toy-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(f"{folder}/toy-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return "toy-1-py3-none-any.whl"
"""

PROGRAM = """
import json, os, sys

def main():
    print(json.dumps([os.path.basename(sys.argv[0]), sys.argv[1:], os.getcwd()]))
    return 7 if "fail" in sys.argv else 0
"""

# The real script, with a pip that takes no time and does what the environment variable PIP says.
WITH_QUICK_PIP = """
import os, sys, time, venv
sys.path.insert(0, os.path.dirname(sys.argv.pop(1)))
import bootstrap

def pip_install(*arguments):
    if "-e" in arguments:
        print("installing", file=sys.stderr, flush=True)
        if os.environ["PIP"] == "dies":
            (bootstrap.VENV / "half-written").touch()
            os._exit(9)
        if os.environ["PIP"] == "waits":
            sys.stdin.read()
        for name in "gsviewer", "pytest":
            (bootstrap.SCRIPTS / name).write_text("#!/bin/sh\\n")
            (bootstrap.SCRIPTS / name).chmod(0o755)
    return os.environ["PIP"] != "fails"

create = venv.create
venv.create = lambda folder, **options: create(folder, **options | {"with_pip": False})
bootstrap.pip_install = pip_install
sys.exit(bootstrap.main(sys.argv[1:]))
"""


@pytest.fixture
def bootstrap():
    spec = importlib.util.spec_from_file_location("bootstrap", SCRIPT)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def checkout(tmp_path):
    """A tiny project that carries the real script."""
    root = tmp_path / "my checkout [é]"
    shutil.copytree(SCRIPT.parent, root / "packaging")
    for name, text in {"pyproject.toml": PYPROJECT, "backend.py": BACKEND, "toy.py": PROGRAM}.items():
        (root / name).write_text(text)
    return root


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Leaves on the PATH only what the test adds, so that no real package manager can run."""
    if sys.platform != "linux":
        pytest.skip("the stand-in programs are written for Linux")
    folder = tmp_path / "programs"
    folder.mkdir()
    (folder / "env").symlink_to(shutil.which("env"))
    monkeypatch.setenv("PATH", str(folder))

    def add(name, script=""):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return add


@pytest.fixture
def start(programs, monkeypatch):
    """Starts a checkout's script with the quick pip."""

    def start(root, pip="works"):
        monkeypatch.setenv("PIP", pip)
        command = [sys.executable, "-c", WITH_QUICK_PIP, root / "packaging/bootstrap.py", "run"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    return start

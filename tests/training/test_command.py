import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

from gsjepa import InputError
from gsjepa.cli.app import app
from gsjepa.training.run_folder import RunFolder

SETTINGS = """
preset = "paper"
steps = 6
batch = 4
validate_every = 2
model.width = 8

[data]
scenes = 2
validation_scenes = 1
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "settings.toml").write_text(SETTINGS)
    return tmp_path / "settings.toml"


def train(*arguments):
    return CliRunner().invoke(app, ["train", "--device", "cpu", *map(str, arguments)], catch_exceptions=False)


def command(*arguments):
    return ["-m", "gsjepa", "train", "--device", "cpu", *map(str, arguments)]


def test_flags_win_over_the_file_and_the_file_over_the_preset(config, tmp_path):
    config.write_bytes(SETTINGS.replace("\n", "\r\n").encode("utf-8-sig"))
    result = train("-o", tmp_path / "run", "--config", config, "--steps", 3, "--set", "loss.path=.25")
    settings = RunFolder(tmp_path / "run").read_recipe().settings
    assert (settings.steps, settings.batch, settings.loss.path, settings.loss.geometry) == (3, 4, 0.25, 5)
    assert "Step 2/3" in result.stderr and "constant velocity" in result.stderr and "left" in result.stderr


@pytest.mark.parametrize(("rate", "said"), [(0, "has not improved"), (1e-3, "down from")])
def test_the_last_line_says_whether_training_helped(config, tmp_path, rate, said):
    assert said in train("-o", tmp_path / "run", "--config", config, "--set", f"learning_rate={rate}").stdout
    assert said in train("-o", tmp_path / "run", "--resume").stdout


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("loss.compositon=1", "no setting loss.compositon; did you mean loss.composition"),
        ("width=8", "did you mean model.width"),
        ("steps=2.5", "steps is 2.5; it must be a whole number"),
        ("learning_rate=nan", "learning_rate is nan"),
        ("data.matcher=yes", "true or false"),
        ("data.routes=[2,2]", "data.routes is"),
        ("data.worlds={tabel5=1}", "tabel5"),
        ("model.architecture=big", "no architecture 'big'"),
        ("model.slots=2", "needs model.existence"),
        ("loss={endpoint=0,path=0,geometry=0}", "No loss looks at the truth"),
        ("steps", "has no value"),
    ],
)
def test_a_mistyped_setting_is_named(assignment, message, config, tmp_path):
    with pytest.raises(InputError, match=message):
        train("-o", tmp_path / "run", "--config", config, "--set", assignment)
    RunFolder(tmp_path / "run").require_unused()


def test_the_same_command_resumes_and_only_its_length_may_change(config, tmp_path):
    arguments = "-o", tmp_path / "run", "--config", config, "--resume"
    assert "continue it with --resume" in train(*arguments, "--minutes", 0).stdout
    for change in (("--seed", 4), ("--preset", "default"), ("--from", "paper"), ("--until", 0)):
        with pytest.raises(InputError, match="other scenes or settings"):
            train(*arguments, *change)
    assert "Step 6/6" in train(*arguments).stdout
    with pytest.raises(InputError, match="already at step 6"):
        train(*arguments, "--steps", 3)
    assert "Step 7/7" in train("-o", tmp_path / "run", "--resume", "--steps", 7).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_after_kill_9_a_run_resumes_to_the_same_model(config, tmp_path):
    killed, whole = RunFolder(tmp_path / "killed"), RunFolder(tmp_path / "whole")
    arguments = "--config", config, "--steps", 30
    with subprocess.Popen([sys.executable, *command("-o", killed.path, *arguments)]) as process:
        while len(killed.metrics()) < 3 and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    train("-o", killed.path, "--resume")
    train("-o", whole.path, *arguments)
    assert killed.checkpoint.read_bytes() == whole.checkpoint.read_bytes()
    assert killed.metrics() == whole.metrics()


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_under_torchrun_share_each_batch(config, tmp_path):
    """Without the representation penalty, which each process takes on its own half, the two runs are one."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", port]
    arguments = "--config", config, "--steps", 3, "--set", "loss.representation=0"
    done = subprocess.run(
        [*torchrun, *command("-o", tmp_path / "two", *arguments)],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("model.safetensors") == 1
    train("-o", tmp_path / "one", *arguments, "--set", "batch=8")
    one, two = (RunFolder(tmp_path / name).metrics()[-1] for name in ("one", "two"))
    assert two["loss"] == pytest.approx(one["loss"], rel=1e-3)
    assert two["validation"] == pytest.approx(one["validation"], rel=1e-4)

"""Sets up gsviewer in this checkout on first use, then runs it or its tests.

    python3 packaging/bootstrap.py run [ARGS]     gsviewer ARGS
    python3 packaging/bootstrap.py test [ARGS]    pytest ARGS, from the top of the checkout

Everything goes into .bootstrap/ in the checkout; delete that folder to start again.
"""

import sys

# The whole file keeps to Python 3.6's syntax, or an old Python would never get as far as saying this.
if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(
        "gsviewer needs Python 3.11 or newer, and this is " + sys.version.split()[0] + ". "
        "Install a newer one, and name it: python3.12 packaging/bootstrap.py run"
    )

import ctypes
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import time
import tomllib
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
HOME = ROOT / ".bootstrap"
VENV = HOME / "venv"
SCRIPTS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = SCRIPTS / ("python.exe" if sys.platform == "win32" else "python")
# Absent while packages are being written, so a half-installed environment is never trusted.
INTACT = VENV / "intact"
READY = VENV / "ready"
# The constraints, with the torch that this machine needs.
OWN_CONSTRAINTS = VENV / "constraints.txt"
# The last release whose build on PyPI is for CUDA 12.6.
CUDA_12_TORCH = "2.7.1"

# What Qt and Open3D load on Linux, and the package that has it for apt, dnf and pacman. A name with a slash
# is a pattern of files.
SYSTEM_NEEDS = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libgomp.so.1": ("libgomp1", "libgomp", "gcc-libs"),
    "libidn2.so.0": ("libidn2-0", "libidn2", "libidn2"),
    "libusb-1.0.so.0": ("libusb-1.0-0", "libusb1", "libusb"),
    "libvulkan.so.1": ("libvulkan1", "vulkan-loader", "vulkan-icd-loader"),
    "libwayland-cursor.so.0": ("libwayland-cursor0", "libwayland-cursor", "wayland"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "usr/share/fonts/**/*.[ot]t[fc]": ("fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu"),
    "usr/share/vulkan/icd.d/*.json": ("mesa-vulkan-drivers", "mesa-vulkan-drivers", "vulkan-swrast"),
}
INSTALLERS = {
    "apt-get": [["apt-get", "update"], ["apt-get", "install", "-y", "--no-install-recommends"]],
    "dnf": [["dnf", "install", "-y"]],
    "pacman": [["pacman", "-S", "--needed", "--noconfirm"]],
}


def main(arguments: list[str]) -> int:
    verb, *passed = arguments or [""]
    if verb not in ("run", "test"):
        asked = verb in ("-h", "--help")
        print(__doc__, file=sys.stdout if asked else sys.stderr)
        return 0 if asked else 2
    if not is_ready():
        with exclusive_access():
            if not is_ready():
                set_up()
    name_missing_system_packages()
    if verb == "test":
        os.chdir(ROOT)
    command = [str(SCRIPTS / ("gsviewer" if verb == "run" else "pytest")), *passed]
    if sys.platform == "win32":
        return subprocess.call(command)
    os.execv(command[0], command)


def say(message: str) -> None:
    """On standard error, since standard output belongs to the program that is run."""
    print(f"bootstrap: {message}", file=sys.stderr, flush=True)


def succeeds(command: list[str], **options: Any) -> bool:
    # Children inherit the lock, so a pip that outlives this script still keeps a second one out.
    return subprocess.call(command, stdout=sys.stderr, close_fds=False, **options) == 0


# The environment


def project() -> dict[str, Any]:
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def place() -> str:
    """What an environment is tied to: it holds absolute paths, and packages built for one Python."""
    return ascii((ROOT, PYTHON.resolve(), PYTHON.exists()))


def recipe(nvidia: bool) -> str:
    return hashlib.sha256(ascii((project(), CONSTRAINTS.read_bytes(), nvidia)).encode()).hexdigest()


def holds(stamp: Path, *texts: str) -> bool:
    return stamp.is_file() and stamp.read_text() in texts


def is_ready() -> bool:
    # A CUDA build also serves where there is no GPU, as on a cluster's login node.
    return holds(INTACT, place()) and holds(READY, recipe(True), recipe(has_nvidia_driver()))


@contextmanager
def exclusive_access() -> Iterator[None]:
    """A lock that the system releases however its holder ends."""
    HOME.mkdir(exist_ok=True)
    (HOME / ".gitignore").write_text("*\n")
    with (HOME / "lock").open("a") as lock:
        os.set_inheritable(lock.fileno(), True)
        if not locked(lock.fileno()):
            say("waiting for another set-up of this checkout to finish")
            while not locked(lock.fileno()):
                time.sleep(0.2)
        yield


def locked(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def set_up() -> None:
    say(f"setting up in {HOME}; the first time takes a few minutes")
    install_system_packages()
    if not holds(INTACT, place()):
        if find_spec("ensurepip") is None:
            name_missing_system_packages()
            sys.exit("bootstrap: this Python lacks its venv package. Install it, and run this again.")
        venv.create(VENV, clear=True, symlinks=sys.platform != "win32", with_pip=True)
    READY.unlink(missing_ok=True)
    INTACT.unlink(missing_ok=True)
    install_python_packages()
    INTACT.write_text(place())
    compile_kernels()
    READY.write_text(recipe(has_nvidia_driver()))


def compile_kernels() -> None:
    """numba caches what it compiles, so the first window need not wait for it."""
    say("compiling the renderers, the model and the matcher")
    command = [str(PYTHON), str(ROOT / "packaging" / "warm_up.py")]
    trial = subprocess.run(command, cwd=HOME, capture_output=True, text=True, errors="replace")
    if trial.returncode:
        say(f"a trial run failed:\n{trial.stderr}")


def install_python_packages() -> None:
    wanted = project()["dependencies"] + project()["optional-dependencies"]["dev"]
    open3d = [requirement for requirement in wanted if requirement.startswith("open3d")]
    others = [requirement for requirement in wanted if requirement not in open3d]
    torch = torch_for(nvidia_gpus())
    OWN_CONSTRAINTS.write_text(re.sub(r"(?m)^torch==.*", torch, CONSTRAINTS.read_text()))
    if not (pip_install(*others) and pip_install("--no-deps", "-e", ".")):
        sys.exit("bootstrap: pip failed, for the reason above. Put that right, and run this again.")
    if not pip_install("--only-binary=open3d", *open3d):
        say("going on without Open3D, which has no build for some systems; the cpu renderer takes its place")


def pip_install(*arguments: str) -> bool:
    # Byte-compiling every package is slow, and most modules are never imported.
    compiling = "--compile" if sys.dont_write_bytecode else "--no-compile"
    options = [
        "--disable-pip-version-check",
        "--no-user",
        "--prefer-binary",
        compiling,
        "-c",
        str(OWN_CONSTRAINTS),
    ]
    # -I: a package on the user's PYTHONPATH must not pass for an installed one.
    return succeeds([str(PYTHON), "-I", "-m", "pip", "install", *options, *arguments], cwd=ROOT)


# The build of torch


def has_nvidia_driver() -> bool:
    return shutil.which("nvidia-smi") is not None


def nvidia_gpus() -> list[tuple[int, float]]:
    """The driver's major version and the compute capability of each GPU."""
    if not has_nvidia_driver():
        return []
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, errors="replace").stdout
    found = re.findall(r"^(\d+)[\d.]*, (\d+\.\d+)", answer, re.MULTILINE)
    # A driver that does not answer may be on a cluster's login node, so it still gets a CUDA build.
    return [(int(driver), float(capability)) for driver, capability in found] or [(580, 7.5)]


def torch_for(gpus: list[tuple[int, float]], platform: str = sys.platform) -> str:
    """The requirement for a torch that can use these GPUs."""
    (version,) = re.findall(r"^torch==(\S+)", CONSTRAINTS.read_text(), re.MULTILINE)
    if not gpus:
        return f"torch=={version}"
    # CUDA 13 needs driver 580 and Turing or later; CUDA 12.6 knows nothing later than Hopper.
    recent = all(driver >= 580 and capability >= 7.5 for driver, capability in gpus)
    if not recent and any(capability >= 10 for _, capability in gpus):
        say("torch can use this GPU only once its driver is version 580 or later")
        recent = True
    if platform == "linux":
        return f"torch==={version if recent else CUDA_12_TORCH}"  # three signs rule out a "+cpu" build
    build = "cu130" if recent else "cu126"
    if build not in os.environ.get("PIP_EXTRA_INDEX_URL", ""):
        sys.exit(
            "bootstrap: PyPI has no CUDA build of torch for this system. Set PIP_EXTRA_INDEX_URL to the "
            f"{build} index on PyTorch's Get Started page, and run this again."
        )
    return f"torch=={version}+{build}"


# System packages


def is_present(need: str) -> bool:
    if "/" in need:
        return any(Path("/").glob(need))
    try:
        ctypes.CDLL(need)
    except OSError:
        return False
    return True


def system_commands() -> list[list[str]]:
    """What root would run to install whatever is missing."""
    installer = next(filter(shutil.which, INSTALLERS), None)
    if sys.platform != "linux" or installer is None:
        return []
    column = list(INSTALLERS).index(installer)
    packages = {names[column] for need, names in SYSTEM_NEEDS.items() if not is_present(need)}
    if installer == "apt-get" and find_spec("ensurepip") is None:
        packages.add(f"python3.{sys.version_info.minor}-venv")
    *refresh, install = INSTALLERS[installer]
    return [*refresh, install + sorted(packages)] if packages else []


def sudo() -> list[str]:
    return [] if os.geteuid() == 0 else ["sudo"]


def install_system_packages() -> None:
    """As root, or where sudo asks for no password."""
    commands = system_commands()
    if not commands or (sudo() and not may_sudo()):
        return
    for command in commands:
        say(shlex.join(sudo() + command))
        succeeds([*sudo(), "env", "DEBIAN_FRONTEND=noninteractive", *command], stdin=subprocess.DEVNULL)


def may_sudo() -> bool:
    return shutil.which("sudo") is not None and succeeds(["sudo", "-n", "true"], stderr=subprocess.DEVNULL)


def name_missing_system_packages() -> None:
    line = " && ".join(shlex.join(sudo() + command) for command in system_commands())
    if line:
        say(f"the window or Open3D may not work until you install some system packages:\n\n    {line}\n")


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        say("interrupted; run this again to finish")
        sys.exit(130)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bootstrap: {error}. Put that right, or delete {HOME}, and run this again.")

"""Pictures into an MP4 or a GIF, one at a time, through ffmpeg."""

import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

from PIL import Image

from gsjepa.atomic import atomic_write
from gsjepa.errors import InputError
from gsjepa.progress import Progress

MOVIES = (".mp4", ".gif")

# What browsers and slides play: H.264 in 4:2:0, which needs even sides. B-frames cost a third more time.
_MP4 = (
    "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p "
    "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 "
    "-c:v libx264 -preset veryfast -bf 0 -crf 17 -movflags +faststart movie.mp4"
)
# The palette's filters slow down with each colour that they have seen, so they get six bits a channel.
_LEVELS = "lutrgb=" + ":".join(f"{channel}=round(val*63/255)*255/63" for channel in "rgb")
# One palette for the whole GIF takes two passes, so the pictures wait on disk and not in memory.
_GIF = (
    f"-lavfi {_LEVELS},split[pictures][copy];[copy]palettegen[palette] "
    "-map [pictures] -c:v utvideo -pix_fmt gbrp pictures.mkv -map [palette] -update 1 palette.png",
    "-i pictures.mkv -i palette.png -lavfi paletteuse=dither=none:diff_mode=rectangle movie.gif",
)
_LEAST_RATE = 10  # some players stumble below this, so slower movies repeat their pictures


def write_movie(pictures: Iterator[Image.Image], path: Path, rate: int, progress: Progress) -> None:
    first, suffix = next(pictures), path.suffix.lower()
    source = f"-f rawvideo -pix_fmt rgb24 -s {first.width}x{first.height} -framerate {rate} -i -"
    data = (picture.tobytes() for picture in chain([first], pictures))
    with atomic_write(path) as temporary:
        folder = temporary.parent
        if suffix == ".gif":
            _ffmpeg(f"{source} {_GIF[0]}", folder, progress, data)
            _ffmpeg(_GIF[1], folder, progress)
        else:
            _ffmpeg(f"{source} -r {rate * -(-_LEAST_RATE // rate)} {_MP4}", folder, progress, data)
        (folder / f"movie{suffix}").replace(temporary)


def ffmpeg_path() -> Path:
    from imageio_ffmpeg import get_ffmpeg_exe

    # It passes on IMAGEIO_FFMPEG_EXE unchecked.
    with suppress(RuntimeError):
        if found := shutil.which(get_ffmpeg_exe()):
            return Path(found).absolute()
    raise InputError("Movies need ffmpeg. Install it, or give its true path in IMAGEIO_FFMPEG_EXE.")


def _ffmpeg(arguments: str, folder: Path, progress: Progress, data: Iterable[bytes] = ()) -> None:
    """It runs in `folder` on fixed names, so that nothing in the user's path is read as an option."""
    command = [str(ffmpeg_path()), "-v", "error", "-y", *arguments.split()]
    with TemporaryFile() as errors:
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stderr=errors)
        assert process.stdin
        try:
            with suppress(BrokenPipeError), process.stdin:  # its own message says why it stopped
                process.stdin.writelines(data)
            while process.poll() is None:
                progress("Encoding the movie", 0, 0)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip().partition("\n")[0]
            raise InputError(f"ffmpeg could not write the movie ({said}). Try a smaller size, or make room.")

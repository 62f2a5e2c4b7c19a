"""The most that a file may hold. Each is checked against what a header claims, before memory is taken."""

from dataclasses import dataclass

from gsjepa.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str

    def check(self, claimed: int) -> int:
        if not 0 <= claimed <= self.most:
            raise InputError(
                f"claims {claimed:,} {self.unit}, and the limit is {self.most:,}. "
                "If it is not damaged, split it into parts."
            )
        return claimed


GAUSSIANS = Limit(200_000_000, "Gaussians in a frame")
FRAMES = Limit(100_000, "frames")
PLY_HEADER = Limit(2**20, "bytes of header")
JSON_HEADER = Limit(100_000_000, "bytes of header")  # safetensors' own limit
UNPACKED = Limit(32 * 2**30, "bytes once unpacked")

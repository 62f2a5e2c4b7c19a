"""Sorting one tile's entries while they are in the cache."""

import numpy as np

from gsviewer.rendering.cpu.machine import Pointer, inlined, scratch

_FEW = 32
_DIGITS = 256


@inlined
def sort_entries(entries: Pointer, count: int, spare: Pointer) -> None:
    """Sorts positive integers by their upper 32 bits, keeping the order of ties."""
    if count <= _FEW:
        for unsorted in range(1, count):
            entry, place = entries[unsorted], unsorted
            while place > 0 and entries[place - 1] > entry:
                entries[place] = entries[place - 1]
                place -= 1
            entries[place] = entry
        return
    low = high = entries[0] >> 32
    for index in range(count):
        low, high = min(low, entries[index] >> 32), max(high, entries[index] >> 32)
    # A radix sort, on only the bytes in which these depths differ.
    places = scratch(_DIGITS, np.int32)
    source, target, shift, low = entries, spare, 32, low << 32
    while shift < 64 and ((high << 32) - low) >> shift:
        for digit in range(_DIGITS):
            places[digit] = 0
        for index in range(count):
            places[(source[index] - low) >> shift & 255] += 1
        total = 0
        for digit in range(_DIGITS):
            places[digit], total = total, total + places[digit]
        for index in range(count):
            entry = source[index]
            digit = (entry - low) >> shift & 255
            place = places[digit]
            target[place], places[digit] = entry, place + 1
        source, target, shift = target, source, shift + 8
    if shift & 8:
        for index in range(count):
            entries[index] = spare[index]

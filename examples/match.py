"""Find what split, merged, was born and died between two frames whose ids are unknown.

python examples/match.py [SEQUENCE | FIRST SECOND]
"""

import sys

import gsjepa
from gsjepa.worlds import demo

frames = gsjepa.open(sys.argv[1:])[:2] if len(sys.argv) > 1 else demo()[20:22]
first, second = (frame.replace(ids=None) for frame in frames)
match = gsjepa.match(first, second)

print(match.events.counts())
for event in match.events:
    print(f"{event.kind}: rows {event.sources} to {event.targets}, confidence {event.confidence:.2f}")

"""Forecast a sequence by both routes, and draw the composed forecast.

python examples/forecast.py [SCENE]
"""

import sys

from PIL import Image

import gsjepa
import gsviewer
from gsjepa.worlds import demo
from gsviewer.rendering import Orbit

scene = gsjepa.open(sys.argv[1]) if len(sys.argv) > 1 else demo()
comparison = gsjepa.compare(gsjepa.load_model(), scene, at=5, partition=(2, 2, 4))

for name, error in (comparison.fde or {}).items():
    print(f"{name:22} {error:.4f}")
worst = comparison.se3_disagreement.argmax()
angle = comparison.se3_angle[worst].rad2deg()
print(f"The routes differ most in group {comparison.group_labels[worst]}, by {angle:.2f} degrees.")

forecast = comparison.composed
camera = Orbit.framing(forecast.means, forecast.scales, up=scene.up or "-y").camera(960, 540)
Image.fromarray(gsviewer.render(forecast, camera).rgb).save("forecast.png")

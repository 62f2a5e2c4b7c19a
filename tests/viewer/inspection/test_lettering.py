import shutil
import subprocess

import pytest

from gsviewer.inspection.lettering import lettering


def test_a_script_that_the_usual_font_lacks_is_not_drawn_as_boxes():
    if not (shutil.which("fc-list") and subprocess.check_output(["fc-list", ":charset=732b 72ac"])):
        pytest.skip("no font with Chinese characters")
    cat, dog, other_cat = (lettering(name, 20, True)[0].tobytes() for name in ("a猫", "a犬", "e猫"))
    assert len({cat, dog, other_cat}) == 3

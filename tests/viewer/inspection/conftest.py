import pytest

from gsviewer.inspection.choices import Options
from gsviewer.inspection.inspector import Inspector


@pytest.fixture
def inspect():
    """Starts an inspector with no window, and waits for its pictures."""
    started = []

    def start(scene, model="constant-velocity", **options):
        inspector = Inspector(Options(scene, model, **options))
        started.append(inspector)
        inspector.refused.connect(pytest.fail)
        inspector.stage.resize(600, 200, 1)
        inspector.start()
        inspector.session.jobs.wait()
        return inspector

    yield start
    for inspector in started:
        inspector.close()

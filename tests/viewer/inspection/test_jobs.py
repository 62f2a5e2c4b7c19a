import threading

import pytest

from gsjepa import InputError
from gsviewer.inspection.jobs import CANCELLED, Jobs


@pytest.fixture
def jobs():
    jobs = Jobs()
    yield jobs
    jobs.close()


@pytest.mark.parametrize(("interrupts", "expected"), [(True, [9]), (False, ["first", 9])])
def test_the_newest_request_wins(jobs, interrupts, expected):
    lane, started, release = jobs.lane("test", interrupts=interrupts), threading.Event(), threading.Event()
    ran, delivered = [], []
    lane.submit(lambda _: (started.set(), release.wait(), "first")[-1], delivered.append, pytest.fail)
    started.wait()
    for number in range(10):
        lane.submit(lambda _, number=number: ran.append(number) or number, delivered.append, pytest.fail)
    release.set()
    jobs.wait()
    assert (ran, delivered) == ([9], expected)


def test_cancelling_stops_work_even_through_a_broad_handler(jobs):
    started, stopped, problems = threading.Event(), threading.Event(), []

    def endless(progress):
        started.set()
        try:
            while True:
                try:  # noqa: SIM105
                    progress("Spinning", 0, 1)
                except Exception:
                    pass
        finally:
            stopped.set()

    jobs.lane("test").submit(endless, pytest.fail, problems.append, "Spinning")
    started.wait()
    assert jobs.activity.task == "Spinning"
    jobs.cancel()
    assert stopped.wait(5) and problems == [CANCELLED] and not jobs.busy and jobs.activity is None


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("No."), "No."),
        (KeyError("k"), "Unexpected KeyError: 'k'"),
        (SystemExit(3), "Unexpected SystemExit: 3"),
    ],
)
def test_a_failure_is_a_message_and_the_lane_lives_on(jobs, error, message):
    lane, outcomes = jobs.lane("test"), []

    def fail(progress):
        raise error

    lane.submit(fail, pytest.fail, outcomes.append)
    jobs.wait()
    lane.submit(lambda _: threading.current_thread().name, outcomes.append, pytest.fail)
    jobs.wait()
    assert outcomes == [message, "gsviewer-test"]

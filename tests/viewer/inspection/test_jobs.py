import os
import sys
import threading
import weakref
from types import SimpleNamespace

import numba
import pytest

from gsjepa import InputError
from gsviewer.inspection.jobs import CANCELLED, Jobs
from gsviewer.inspection.loading import compiling_cancelled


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


def test_an_idle_lane_keeps_nothing_of_its_last_job(jobs):
    freed, held = threading.Event(), threading.Event()
    weakref.finalize(held, freed.set)
    jobs.lane("test").send(held.set)
    del held
    jobs.wait()
    assert freed.wait(5)


def test_what_waits_for_idleness_runs_once_after_all_work_that_follows(jobs):
    lane, order = jobs.lane("test"), []

    def start(name, then=lambda _: None):
        lane.submit(lambda _: order.append(name), then, pytest.fail)

    start("first", lambda _: start("second"))
    jobs.when_idle(lambda: (order.append("idle"), start("third")))
    jobs.when_idle(lambda: order.append("idle again"))
    jobs.wait()
    assert order == ["first", "second", "idle", "third", "idle again"]


def test_closing_stops_the_compiler_on_a_lane_and_nowhere_else(jobs):
    started, closing = threading.Event(), threading.Event()
    ours, theirs = numba.njit(lambda x: x + 1), numba.njit(lambda x: x + 2)
    jobs.lane("test").send(lambda: (started.set(), closing.wait(), ours(1)))
    started.wait()
    with compiling_cancelled():
        closing.set()
        jobs.close()
        assert theirs(1) == 3
    assert not ours.signatures and ours(1) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only there has each thread a priority")
def test_workers_give_way_only_to_a_window(jobs):
    usual, found = os.nice(0), []
    for wake in (None, lambda: None):
        jobs.wake = wake
        jobs.lane("test").submit(lambda _: os.nice(0), found.append, pytest.fail)
        jobs.wait()
    assert os.nice(0) == found[0] == usual and found[1] > min(usual, 18)


def test_a_new_task_is_shown_however_soon_it_follows_the_last(jobs):
    reported, release = threading.Event(), threading.Event()

    def work(progress):
        progress("Tracking frames", 0, 2)
        progress("Forecasting", 0, 3)
        reported.set()
        release.wait(5)

    jobs.lane("test").submit(work, pytest.fail, pytest.fail, "Starting")
    reported.wait()
    jobs.deliver()
    release.set()
    assert (jobs.activity.task, jobs.activity.total) == ("Forecasting", 3)


@pytest.mark.parametrize("slow", [False, True])
def test_a_closed_window_says_what_it_still_waits_for(jobs, monkeypatch, slow):
    started, told, words = threading.Event(), threading.Event(), []
    monkeypatch.setattr(sys, "stderr", SimpleNamespace(write=lambda text: (words.append(text), told.set())))
    jobs.wake = lambda: None
    jobs.lane("test").submit(lambda _: (started.set(), told.wait(10 * slow)), print, print, "Forecasting")
    started.wait()
    jobs.close()
    assert "(Forecasting)" in words[0] if slow else not words

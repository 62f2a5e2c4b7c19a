import numpy as np
import pytest
import torch

from gsjepa.threads import in_parallel


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)


@pytest.mark.parametrize("count", [0, 1, 9, 1000])
def test_each_item_is_visited_once(count):
    def visit(start, stop, visits):
        visits[start:stop] += 1

    in_parallel(visit, count, visits := np.zeros(count), grain=2)
    assert (visits == 1).all()


def test_a_kernel_that_fails_is_not_passed_over():
    with pytest.raises(IndexError):
        in_parallel(lambda start, stop: [][start], 1000, grain=2)

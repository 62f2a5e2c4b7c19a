import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsjepa import InputError
from gsjepa.forecast.routes import default_context, default_partition, format_partition, parse_partition


@given(st.lists(st.integers(1, 99), min_size=1, max_size=9))
def test_a_route_is_read_as_it_is_written(steps):
    for text in (format_partition(steps), str(steps), str(tuple(steps)), " ".join(map(str, steps))):
        assert parse_partition(text) == tuple(steps)


@pytest.mark.parametrize("text", ["", "2,,4", "two", "1.5", "2,0", "4+-1", "+"])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="route"):
        parse_partition(text)


@given(st.integers(3, 500))
def test_the_default_forecast_has_history_and_truth(frames):
    at = default_context(frames)
    assert at >= 1
    assert at + sum(default_partition(frames, at)) < frames

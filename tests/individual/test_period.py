import pytest

from mobviz import Dataset, InputError
from mobviz.individual.period import Period, timeline
from tests.tables import fixes


@pytest.mark.parametrize(
    ("typed", "start", "end"),
    [
        ("2024-04-08", "2024-04-08T00:00", "2024-04-09T00:00"),
        (" 2024/4/8  TO 2024/4/14 ", "2024-04-08T00:00", "2024-04-15T00:00"),
        ("2024-04-08 - 2024-04-09", "2024-04-08T00:00", "2024-04-10T00:00"),
        ("2024-12", "2024-12-01T00:00", "2025-01-01T00:00"),
        ("2023–2024", "2023-01-01T00:00", "2025-01-01T00:00"),
        ("2024-04-08 7:30 to 2024-04-08T19:00", "2024-04-08T07:30", "2024-04-08T19:00"),
    ],
)
def test_a_typed_period_includes_its_last_day_and_reads_back(typed, start, end):
    period = Period.parse(typed)
    assert [edge.isoformat(timespec="minutes") for edge in (period.start, period.end)] == [
        start,
        end,
    ]
    assert Period.parse(str(period)) == period


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("04/08/2024", "year first"),
        ("2024-02-30", "There is no 2024-02-30"),
        ("9999-12-31", "There is no"),
        ("2024-04-09 to 2024-04-08", "end after"),
        ("2024-04-09 10:00", "end after"),
    ],
)
def test_an_unclear_period_is_refused(typed, cause):
    with pytest.raises(InputError, match=cause):
        Period.parse(typed)


def test_the_timeline_holds_all_travel_and_shows_silence():
    minutes = [*range(0, 1_440, 10), *range(4 * 1_440, 5 * 1_440, 10)]
    strip = timeline(Dataset(fixes=fixes([("a", at, 30 * at) for at in minutes])), "a")
    assert str(strip.period) == "2024-01-01 to 2024-01-05"
    assert strip.travelled_m.sum() == pytest.approx(2 * 143 * 300, rel=1e-3)
    assert (strip.observed > 0).reshape(5, 24).all(axis=1).tolist() == [1, 0, 0, 0, 1]

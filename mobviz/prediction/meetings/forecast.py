"""Who will meet: each pair's probability, usual place and usual time together in a window."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.checks import check_dataset
from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.geodesy import distance_m
from mobviz.core.tables import Ints
from mobviz.encounters.extraction import EncounterRules
from mobviz.prediction.meetings.model import ENCOUNTERS_AT_ONCE, MeetingModel, next_midnight
from mobviz.runtime.parallel import Progress, thread_map


def forecast_meetings(
    data: Dataset,
    *,
    start: Moment | timedelta | None = None,
    end: Moment | timedelta | None = None,
    users: Collection[str] | None = None,
    reasons: bool = False,
    progress: Progress | None = None,
    **rules: Any,
) -> pd.DataFrame:
    """Each pair's probability of being together at any time from `start` until before `end`.

    Args:
        data: from `mobviz.load`. Only the records before `start` are read.
        start: by default the midnight after the last record. Without a zone it is read on the
            dataset's clock. Where times count from a start, it is the timedelta since then.
        end: by default a day after `start`.
        users: only the pairs of these individuals, with anyone. The probabilities are the same.
        reasons: add a column for each kind of evidence, with what it multiplies the odds by.
        rules: what counts as an encounter, as for `find_encounters`.

    Returns:
        user_a, user_b, probability, frequency, place, duration: a row for each pair, the likeliest
        first. `frequency` is the baseline: the share of earlier days on which they met at that
        time. `place` and `duration` (their time together) say what is usual if they do meet, and
        are missing where the pair's past does not tell. Up to 201 individuals, every pair is
        listed; with more, each one's 200 most-met contacts.
    """
    check_dataset(data)
    wanted = [users] if isinstance(users, str) else users
    for user in () if wanted is None else wanted:
        data.whole.check_user(user)
    opens = next_midnight(data) if start is None else _instant(data, start)
    closes = opens + pd.DateOffset(days=1) if end is None else _instant(data, end)
    if closes <= opens:
        raise InputError("The window must end after it starts.")

    asked = opens, closes, EncounterRules(**rules)
    model = data.memo.get((MeetingModel, *asked), lambda: MeetingModel(data, *asked))
    index, people = model.index, model.index.people.categories
    chosen = np.flatnonzero(people.isin(people if wanted is None else wanted))

    def forecast(block: Ints) -> pd.DataFrame:
        pairs = model.pairs(block)
        probability, factors = model.predict(pairs)
        columns = {"user_a": pairs.a, "user_b": pairs.b, "probability": probability}
        return pd.DataFrame(columns | pairs.usual() | (factors if reasons else {}))

    edges = np.flatnonzero(np.diff(index.counts[chosen].cumsum() // ENCOUNTERS_AT_ONCE)) + 1
    table = pd.concat(thread_map(forecast, np.split(chosen, edges), progress))
    table = table.drop_duplicates(["user_a", "user_b"])
    order = np.lexsort((table["user_b"], table["user_a"], -table["probability"].round(12)))
    table = table.iloc[order].reset_index(drop=True)
    return table.assign(
        user_a=pd.Categorical.from_codes(table["user_a"], dtype=index.people),
        user_b=pd.Categorical.from_codes(table["user_b"], dtype=index.people),
        place=_as_known_now(index.place_ids(table["place"].to_numpy()), model.places, data),
        duration=pd.to_timedelta(table["duration"], unit="s"),
    )


def _instant(data: Dataset, moment: Moment | timedelta) -> pd.Timestamp:
    try:
        if isinstance(moment, int | float) or pd.isna(instant := data.instant(moment)):
            raise ValueError
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError(f"{moment!r} is not a date and time, like '2024-03-05 14:00'.") from None
    return instant


def _as_known_now(ids: pd.Categorical, then: pd.DataFrame, data: Dataset) -> pd.Categorical:
    """Places found from stays are numbered anew for the past, so each takes the nearest's id."""
    if data.visit_source != "stays" or (now := data.whole.places).empty:
        return ids
    nearest = {
        row.place: now["place"].iloc[distance_m(row.lat, row.lon, now["lat"], now["lon"]).argmin()]
        for row in then[then["place"].isin(ids)].itertuples()
    }
    return pd.Categorical(pd.Series(ids).astype("str").map(nearest), dtype=now["place"].dtype)

"""The one rule for stray dates, which axes leave out and the reader sets aside.

Records fall into eras, parted by silences of over a year. An era is stray when it holds next to
nothing beside one that holds most of the records.
"""

import numpy as np

from mobviz.core.tables import Bools, Floats, Ints

_SILENCE_DAYS = 365
YEAR_S = _SILENCE_DAYS * 86_400
_LARGEST_STRAY_SHARE = 0.05
_FEWEST_TO_OUTVOTE_A_DATE = 5


def are_stray(person: Ints, times: Floats | Ints, silence: float) -> Bools:
    """For records sorted by person and time. `silence` parts eras, in the unit of `times`."""
    if not len(times) or np.ptp(times) <= silence:
        return np.zeros(len(times), dtype=bool)
    opens = np.diff(person, prepend=-1) != 0
    era = np.cumsum(opens | (np.diff(times, prepend=times[0]) > silence))
    in_era, in_all = np.bincount(era)[era], np.bincount(person)[person]
    is_few = in_era <= np.maximum(1, _LARGEST_STRAY_SHARE * in_all)
    has_bulk = np.isin(person, person[in_era > in_all / 2])
    return is_few & has_bulk & (in_all >= _FEWEST_TO_OUTVOTE_A_DATE)


def main_period(seconds: Floats) -> tuple[float, float]:
    """The first and last of these times that are not stray."""
    if np.ptp(seconds) > YEAR_S:
        seconds = np.sort(seconds)
        seconds = seconds[~are_stray(np.zeros(len(seconds), dtype=np.int64), seconds, YEAR_S)]
    return seconds.min(), seconds.max()


def split_into_eras(active_days: Ints) -> list[Ints]:
    """Sorted day numbers, one array for each era."""
    return np.split(active_days, np.flatnonzero(np.diff(active_days) > _SILENCE_DAYS) + 1)

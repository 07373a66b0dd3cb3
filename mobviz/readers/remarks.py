"""What the analyst should know about a dataset that was read without fault."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobviz.core.dataset import Dataset
from mobviz.core.read_report import ReadReport
from mobviz.readers.cleaning.reasons import IMPOSSIBLE_JUMP, SAME_INSTANT


def remarks_on(data: Dataset, report: ReadReport, people: pd.Index) -> Iterator[str]:
    with_places = [each for each in (data.sessions, data.events, data.encounters) if len(each)]
    tied = data.ties["user_a"].cat.categories
    places = (
        pd.Index([], dtype="str")
        .append([each["place"].cat.categories for each in with_places])
        .unique()
    )
    if len(data.listed_places) and (
        unlisted := len(places.difference(data.listed_places["place"]))
    ):
        yield f"No coordinates for {unlisted:,} of the {len(places):,} places."
    if len(people) and len(tied) and (strangers := len(tied.difference(people))):
        yield f"No records for {strangers:,} of the {len(tied):,} individuals in ties."
    for ids in (people.append(tied).unique(), places):
        if twins := _look_alikes(ids):
            yield f"{' and '.join(twins)} differ only in case or spelling, and count as two."
    clashes = report.set_aside["reason"].isin([IMPOSSIBLE_JUMP, SAME_INSTANT]).sum()
    if clashes > max(len(data.fixes) / 5, 1):
        yield (
            f"{clashes:,} fixes clash with others of the same individual. Check that the id column "
            "tells individuals apart and that the times have not been rounded."
        )
    if people.empty and data.ties["count"].any():
        yield (
            "These pairs are read as ties: a call or a message is no meeting. If they are "
            "meetings with times, read the table as encounters."
        )


def _look_alikes(ids: pd.Index) -> list[str]:
    plain = pd.Index(pc.utf8_normalize(pa.array(ids, pa.string()), "NFKC").to_pandas())
    plain = plain.str.lower().str.rstrip(".")
    again = plain[plain.duplicated()]
    return list(ids[plain == again[0]][:2]) if len(again) else []

"""What the Results view can be asked."""

from dataclasses import dataclass
from typing import Literal

from mobviz.views import sections as s
from mobviz.views.settings import setting

OVERVIEW, PAIRS, PREDICTOR, POPULATION, INDIVIDUAL = VIEWS = (
    "Overview",
    "Pairs",
    "Encounter predictor",
    "Population",
    "Individual",
)


@dataclass(frozen=True)
class Settings:
    view: str = setting(OVERVIEW, among=VIEWS)
    search: str = ""
    person: str | None = setting(None, reset_by=("search",))
    place: str | None = setting(None, reset_by=("person", "view"))
    per: Literal["gathering", "record"] = "gathering"
    individuals: bool = False
    provenance: bool = False


def open_individual(user: str, *_: object) -> s.Change:
    return {"view": INDIVIDUAL, "person": user, "search": ""}

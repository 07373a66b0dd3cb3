"""The settings of the Encounters view."""

from dataclasses import dataclass
from datetime import date, timedelta

from mobviz.encounters.proximity import MIN_DURATION, MIN_TRAVEL_M
from mobviz.views.encounter_settings import MINUTES, EncounterSettings
from mobviz.views.settings import setting

EVERYONE, INDIVIDUAL, PAIR = "Everyone", "One individual", "One pair"
EXPOSURE, MOVING = "Exposure", "Moving together"

_DAYS = (date(1800, 1, 1), date(2200, 1, 1))


@dataclass(frozen=True)
class Settings(EncounterSettings):
    view: str = setting(EVERYONE, among=(EVERYONE, INDIVIDUAL, PAIR, EXPOSURE, MOVING))
    attribute: str | None = setting(None, shared=True)
    place: str | None = setting(None, reset_by=("view", "person", "partner"))

    window: tuple[date, date] | None = setting(None, between=_DAYS)  # both days included
    first_day: int = setting(1, between=(1, 100_000))  # the window, where times count from a start
    last_day: int | None = setting(None, between=(1, 100_000))
    min_exposure: timedelta = setting(timedelta(minutes=15), between=MINUTES)
    indirect: bool = False

    tolerance: timedelta | None = setting(None, between=(timedelta(seconds=1), timedelta(days=7)))
    min_spell: timedelta = setting(MIN_DURATION, between=MINUTES)
    min_travel_m: float = setting(MIN_TRAVEL_M, between=(0, 1_000_000))
    spell: int = setting(0, between=(0, 999), reset_by=("within_m", "tolerance", "min_spell"))

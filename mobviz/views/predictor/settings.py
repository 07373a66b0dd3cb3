"""What can be set on the Encounter predictor page."""

from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import Literal

from mobviz.core.clock import WEEKDAYS
from mobviz.prediction.evaluation import TOP, Scheme
from mobviz.prediction.models import MODELS
from mobviz.prediction.models.base import SLOT
from mobviz.prediction.records import Target
from mobviz.views.encounter_settings import EncounterSettings
from mobviz.views.settings import setting

SLOTS = [timedelta(hours=hours) for hours in (0.5, 1, 2, 3, 4, 6)]
WINDOWS = [timedelta(hours=hours) for hours in (1, 2, 4, 6, 12, 24, 72, 168)]


@dataclass(frozen=True)
class Settings(EncounterSettings):
    question: str | None = None
    # One encounter. Left unset, the weekday and time are the individual's busiest.
    weekday: str | None = setting(None, among=WEEKDAYS)
    at: time | None = None
    place: str | None = setting(None, reset_by=("person",))
    model: str = setting("auto", among=MODELS)
    slot: timedelta = setting(SLOT, among=SLOTS)
    smoothing: float = setting(1.0, between=(0.01, 100.0))
    listed: int = setting(6, between=(1, 20))
    detail: str | None = None
    explain: Target | None = None
    scheme: Scheme = "day ahead"
    per: Literal["gathering", "record"] = "gathering"
    top: int = setting(1, between=(1, TOP))
    score_all: bool = False
    # Who will meet. Left unset, the day is the one after the last record.
    everyone: bool = False
    day: date | None = setting(None, between=(date(1800, 1, 1), date(2200, 1, 1)))
    opens: time = time(0)
    window: timedelta = setting(timedelta(days=1), among=WINDOWS)
    backtest: bool = False

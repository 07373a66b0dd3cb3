"""The default model: the weighted median of what followed similar past moments."""

from threading import BoundedSemaphore
from typing import Any

from mobviz.forecasting.models.auto.forecaster import AnalogueForecaster
from mobviz.forecasting.models.auto.partnered import PartneredForecaster
from mobviz.forecasting.models.base import Forecaster
from mobviz.forecasting.task import Task
from mobviz.runtime.parallel import core_count

# A fit takes some 100 MB for a moment, and more fits than cores gain nothing.
_fitting = BoundedSemaphore(core_count())


class Auto(AnalogueForecaster):
    label = "Auto"
    help = "learns which past moments resemble the present"
    color_slot = 2

    def __init__(self, task: Task) -> None:
        with _fitting:
            super().__init__(task)

    def with_partners(self, task: Task, **options: Any) -> Forecaster:
        with _fitting:
            return PartneredForecaster(task, self)

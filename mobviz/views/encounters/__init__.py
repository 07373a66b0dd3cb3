"""Who met whom, where and when?"""

from dataclasses import replace

from mobviz.core.dataset import Dataset
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.encounters import everyone, exposure, individual, moving
from mobviz.views.encounters.settings import EVERYONE, EXPOSURE, INDIVIDUAL, MOVING, PAIR, Settings

__all__ = ["Settings", "for_report", "sections"]

_PARTS = {
    EVERYONE: everyone.sections,
    INDIVIDUAL: individual.sections,
    PAIR: individual.sections,
    EXPOSURE: exposure.sections,
    MOVING: moving.sections,
}


def sections(data: Dataset, settings: Settings) -> s.Sections:
    views = [view for view in _PARTS if view != MOVING or len(data.whole.fixes)]
    view = c.choose(settings.view, views, EVERYONE)
    yield c.Segments("view", "View", view, views)
    yield from _PARTS[view](data, settings)


def for_report(settings: Settings) -> list[Settings]:
    own = replace(settings, view=PAIR if settings.partner else INDIVIDUAL)
    return [own, settings] if settings.view == EXPOSURE else [own]

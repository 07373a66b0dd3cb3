"""Stands in for pages that are not views yet."""

from mobviz.views.sections import Sections
from mobviz.views.settings import Subject

Settings = Subject


def sections(data: object, settings: Subject) -> Sections:
    return []

"""The dashboard's settings as a study file holds them: the open page, and each view's as text.

Studies must open in later releases, so a setting that is renamed needs its old name mapped here.
"""

from collections.abc import Mapping
from typing import Any

from mobviz.core.dataset import Dataset
from mobviz.views import PAGES
from mobviz.views.scope import Scope
from mobviz.views.settings import Choices, parse

_SCOPE = "scope"


def settings_to_save(choices: Choices, page: str) -> dict[str, Any]:
    return {"page": page, "views": {name: choices.to_text(kind) for name, kind in _kinds().items()}}


def saved_choices(data: Dataset) -> tuple[Choices, str | None]:
    """The settings and page that were saved with this dataset. Its visit rules always hold."""
    choices, views, page = Choices(), data.settings.get("views"), data.settings.get("page")
    for name, kind in _kinds().items():
        if isinstance(views, Mapping) and isinstance(texts := views.get(name), Mapping):
            choices.set(kind, **parse(kind, texts))
    choices.set(Scope, **vars(data.rules))
    return choices, next((name for name in PAGES if name == page), None)


def _kinds() -> dict[str, type]:
    return {_SCOPE: Scope} | {name: page.view.Settings for name, page in PAGES.items()}

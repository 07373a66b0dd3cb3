"""The dataset and a view's settings in the page's address.

Only samples are linked: an address is logged, shared and kept in history, so it must hold nothing
of a visitor's own data.
"""

import streamlit as st

from mobviz.ui import session
from mobviz.views import Page
from mobviz.views.scope import Scope

_DATASET = "dataset"


def follow(page: Page) -> list[str]:
    """Adopt an address that was opened or gone back to. Returns the names not understood in it."""
    tab, given = session.tab(), _in_address()
    was_clicked, tab.was_clicked = tab.was_clicked, False
    if not given or (tab.address and (was_clicked or tab.address == (page.name, given))):
        return []
    datasets = {label: name for name, label in session.DATASETS.items()}
    unnamed = session.Tab.dataset if session.is_sample() else session.OWN
    label = given.pop(_DATASET, [session.DATASETS[unnamed]])[0]
    if label not in datasets:
        return [_DATASET]
    tab.dataset = datasets[label]
    if not session.is_sample():
        return []
    understood = [name for kind in _kinds(page) for name in session.choices().restore(kind, given)]
    return sorted(given.keys() - understood)


def write(page: Page) -> None:
    wanted = {_DATASET: [session.DATASETS[session.tab().dataset]]}
    if session.is_sample():
        for kind in _kinds(page):
            wanted |= session.choices().to_text(kind)
    session.tab().address = page.name, wanted
    if wanted != _in_address():
        st.query_params.from_dict(wanted)


def _kinds(page: Page) -> tuple[type, ...]:
    return Scope, page.view.Settings


def _in_address() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}

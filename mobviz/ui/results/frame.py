"""The frame of the Results page: the folder named at launch, what made it, and the views of it."""

from pathlib import Path
from typing import Any, cast

import pandas as pd
import streamlit as st

from mobviz.batch.manifest import MANIFEST
from mobviz.batch.results import Results
from mobviz.core import phrases
from mobviz.runtime.terminal import as_path
from mobviz.ui import session, show, snippet
from mobviz.ui import sidebar as frame
from mobviz.ui.launch import launch_request, launch_results

OVERVIEW, PAIRS, POPULATION, PERSON = "Overview", "Pairs", "Population", "Individual"
PERSON_KEY, SEARCH_KEY = "results_person", "results_search"

_VIEW_KEY = "results_view"


def open_launched() -> Results:
    arguments = session.launch_arguments()
    manifest = as_path(launch_request(arguments)[0][0]) / MANIFEST
    return _opened(tuple(arguments), _written_ns(manifest))


def sidebar(results: Results) -> None:
    about, settings = results.manifest["input"], results.manifest["settings"]
    with st.sidebar:
        if about["synthetic"]:
            st.badge("Synthetic data", icon=":material/science:", color="orange")
        show.note(
            f"Batch results of {about['name']}: {phrases.people(about['people'])}, "
            f"{about['first'][:10]} to {about['last'][:10]}. Times in {about['timezone']}."
        )
        show.note("For maps of traces and new questions, open the records themselves.")
        with st.expander("How they were made", icon=":material/tune:"):
            lines = [f"mobviz {results.manifest['mobviz']['version']}"]
            lines += [f"input: {about['sha256'][:16]}"]
            lines += [
                f"{name}: {', '.join(value) if isinstance(value, list) else value}"
                for name, value in (settings | {"people": chosen(results)}).items()
                if value is not None
            ]
            st.text("\n".join(lines))
            st.caption("Settings not listed followed the data.")
        frame.base_map_switch()


def chosen(results: Results) -> int | None:
    """How many people the run was restricted to, if it was."""
    return (results.manifest["settings"]["people"] or {}).get("count")


def pick_view(results: Results) -> str:
    has = results.tables
    views = [OVERVIEW, *[PAIRS] * ("pairs" in has)]
    views += [*[POPULATION] * ("dynamics" in has or "backtests" in has), PERSON]
    if st.session_state.get(_VIEW_KEY) not in views:
        st.session_state[_VIEW_KEY] = OVERVIEW
    st.segmented_control("View", views, required=True, key=_VIEW_KEY, label_visibility="collapsed")
    return st.session_state[_VIEW_KEY]


def open_person(user: str, *_: object) -> None:
    """From a callback."""
    st.session_state.update({_VIEW_KEY: PERSON, PERSON_KEY: user, SEARCH_KEY: ""})


def people_table(results: Results, rows: pd.DataFrame, name: str, **options: Any) -> None:
    """A table in which a tick opens the row's first individual who has results."""
    key = f"results_{name}_{st.session_state.get(PERSON_KEY)}"

    def open_ticked() -> None:
        for row in st.session_state[key].selection.rows:
            named = rows.filter(["user", "user_a", "user_b"]).iloc[row]
            open_person(next(user for user in named if user in results.people))

    show.table(
        rows, name=name, key=key, on_select=open_ticked, selection_mode="single-row", **options
    )


def python(results: Results, lines: list[str]) -> None:
    opening = f"results = mobviz.open_results({results.folder.name!r})"
    snippet.python("\n".join([opening, *lines]), on_data=False)


def _written_ns(manifest: Path) -> int:
    return manifest.stat().st_mtime_ns if manifest.exists() else 0


@st.cache_resource(show_spinner=False, max_entries=1)
def _opened(arguments: tuple[str, ...], written_ns: int) -> Results:
    """Opened afresh if the folder is written again while the server runs."""
    return cast(Results, launch_results(arguments))

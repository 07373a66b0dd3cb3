"""Draw a view's sections on the page."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mobviz.core.errors import InputError, InsufficientData
from mobviz.plots.maps import Map
from mobviz.ui import figure, session, show
from mobviz.ui.table import draw_table
from mobviz.ui.widgets import bound, draw_control
from mobviz.views import PAGES, snippet
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.scope import Scope
from mobviz.views.settings import Choices, bounds_of, declared

_ASSETS = Path(__file__).parent / "assets"
_CONTROLS = (c.Control, c.Button, c.Folded, c.PlaceName)
_TEXTS = {s.Note: show.note, s.Missing: show.missing, s.Caution: show.caution}
# Sections of one of these sorts share a container. A remark more or less then moves nothing below
# it, which would rebuild a map.
_RUNS: dict[type | tuple[type, ...], dict[str, Any]] = {
    _CONTROLS: {"horizontal": True, "vertical_alignment": "bottom"},
    s.Download: {"horizontal": True, "horizontal_alignment": "right"},
    s.Text: {},
    s.PageLink: {"gap": "xsmall"},
}


@dataclass
class Renderer:
    """`kind` is the view's Settings, and `tag` tells its widgets from another dataset's."""

    kind: type
    choices: Choices
    tag: str
    opening: Sequence[str] = ()  # the Python that makes the view's data
    panel: Callable[[], None] | None = None
    source: str = ""  # stands under the title of a saved figure
    _answers: dict[str, DeltaGenerator] = field(default_factory=dict)
    _drawn: Counter[str] = field(default_factory=Counter)
    _tab: str = ""

    def draw(self, sections: s.Sections) -> None:
        sort: Any = None
        run = None
        for section in sections:
            last, sort = sort, next((each for each in _RUNS if isinstance(section, each)), None)
            if sort is None:
                self._draw(section)
                continue
            run = run if run and sort == last else st.container(**_RUNS[sort])
            with run:
                self._draw(section)

    def _draw_part(self, sections: s.Sections) -> None:
        try:
            self.draw(sections)
        except InsufficientData as lack:
            show.missing(str(lack))
        except InputError as error:
            show.problem(str(error))

    def _draw(self, section: s.Section) -> None:
        match section:
            case s.Answer():
                slot = self._answers.get(section.key or "") or st.empty()
                self._answers |= {section.key: slot} if section.key else {}
                with slot:
                    show.answer(section.text, *section.figures.values())
            case s.Text():
                _TEXTS.get(type(section), show.text)(section.text)
            case s.Heading():
                show.heading(section.title, section.help)
            case s.Metrics():
                show.metrics(section.figures, section.helps, section.columns)
            case s.Legend():
                show.legend(section.colors, section.stacked)
            case s.PageLink():
                show.page_link(PAGES[section.page], section.remark, section.enabled)
            case s.Figure():
                self._figure(section)
            case s.Table():
                pick = section.on_pick and partial(self._click, section.on_pick)
                draw_table(section, f"{self.tag}.{self._name('table')}", pick)
            case s.Download():
                show.download(section, key=self._name("download"), type="tertiary")
            case s.Python():
                with st.expander("The same in Python", icon=":material/code:"):
                    st.code(snippet.script(self.opening, section), language="python")
                    if self.tag not in session.SAMPLES:
                        show.note("Run it in the folder that holds your files.")
            case s.Columns():
                columns = st.columns(section.widths or len(section.columns), gap="medium")
                for column, part in zip(columns, section.columns, strict=True):
                    with column:
                        self._draw_part(part)
            case s.Tabs():
                self._tabs(section)
            case s.Expander():
                options = self._bound(section.name, section.value)
                with st.expander(show.plain(section.title), **options):
                    self._draw_part(section.sections if section.value else ())
            case s.Panel() if self.panel:
                self.panel()
            case s.Again():
                st.rerun()
            case _:
                self._control(section)

    def _control(self, section: s.Section) -> None:
        match section:
            case c.Control():
                kind = self.kind if section.name in declared(self.kind) else Scope
                if section.keep:
                    self.choices.set(kind, **{section.name: section.value})
                key, bounds = f"{self.tag}.{section.name}", bounds_of(kind, section.name)
                draw_control(section, key, bounds, partial(self._set, section.name))
            case c.Button():
                st.button(
                    show.plain(section.label),
                    self._name("button"),
                    section.help and show.plain(section.help),
                    partial(self._change, section.change),
                    type="primary" if section.primary else "secondary",
                    icon=section.icon and f":material/{section.icon}:",
                    disabled=section.disabled,
                )
            case c.Folded():
                with st.popover("Settings", icon=":material/tune:"):
                    for each in section.sections:
                        self._draw(each)
            case c.PlaceName():
                self._place_name(section.place)
            case c.Brush():
                self._brush(section)

    def _figure(self, section: s.Figure) -> None:
        if section.headed:
            show.heading(section.title, section.help)
        click = section.on_click and partial(self._click, section.on_click)
        if isinstance(section.figure, Map):
            tiles = session.visitor().shows_tiles
            figure.map_view(
                section.figure, section.caption, self._name("map"), tiles, click, source=self.source
            )
            return
        name, options = self._name("chart"), {}
        if click:

            def report() -> None:
                for point in st.session_state[name].selection.points[:1]:
                    click(point)

            options = {"key": name, "on_select": report, "selection_mode": "points"}
        figure.chart(section.figure, section.caption, name, source=self.source, **options)

    def _tabs(self, section: s.Tabs) -> None:
        titles = list(section.tabs)
        title = c.choose(section.value, titles, titles[0])
        tabs = st.tabs(titles, **self._bound(section.name, title))
        outer, self._tab = self._tab, f"{self._tab}{titles.index(title)}"
        with tabs[titles.index(title)]:
            self._draw_part(section.tabs[title])
        self._tab = outer

    def _place_name(self, place: str) -> None:
        data = session.current()
        names, label = session.place_names(data), data.place_label(place)
        value = "" if label == place else label
        options = bound(f"{self.tag}.place_name", value, partial(names.__setitem__, place))
        st.text_input(
            show.plain(f"Name for {place}"), max_chars=60, placeholder="None yet", **options
        )

    def _brush(self, section: c.Brush) -> None:
        def report() -> None:
            if (picked := st.session_state.brush.get("picked")) is not None:
                self._click(section.on_pick, picked)

        css, js = ((_ASSETS / f"brush.{each}").read_text("utf-8") for each in ("css", "js"))
        component = st.components.v2.component("brush", css=css, js=js)
        component(key="brush", data=section.strip, on_picked_change=report)

    def _name(self, sort: str) -> str:
        """Unique on the page, and the same in the next run."""
        name = f"{self.kind.__module__.split('.')[2]}{self._tab}-{sort}"
        self._drawn[name] += 1
        return f"{name}-{self._drawn[name]}"

    def _bound(self, name: str, value: Any) -> dict[str, Any]:
        return bound(f"{self.tag}.{name}", value, partial(self._set, name))

    def _set(self, name: str, value: Any) -> None:
        self._change({name: value})

    def _click(self, on_click: Callable[[Any], s.Change], what: Any) -> None:
        self._change(on_click(what))

    def _change(self, change: s.Change) -> None:
        session.change(self.kind, change, self.choices)

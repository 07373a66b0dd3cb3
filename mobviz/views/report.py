"""The pages' sections as one HTML file that opens without a network."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import plotly.io as pio
from plotly.offline import get_plotlyjs

import mobviz
from mobviz.core.coverage import time_span
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.plots.maps import Map, still_figure
from mobviz.plots.publication import on_white
from mobviz.views import PAGES, Page, snippet
from mobviz.views import sections as s
from mobviz.views.controls import Control, Folded
from mobviz.views.settings import Choices, Subject

_MOST_ROWS = 25
_INVITATION = re.compile(r"(?:^|(?<=\.) )(?:Click|Tick) (?:one|a) [^.]*\.$")  # only a page can
_STYLE = Path(__file__).with_suffix(".css")
# Whatever a figure might ask for, the browser fetches nothing.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)


def collect(view: ModuleType, data: Any, settings: Any) -> list[s.Section]:
    """A view's sections in reading order, with every tab, and what the data lacks as Missing."""
    while True:
        found = list(_flattened(view.sections(data, settings)))
        if not any(isinstance(each, s.Again) for each in found):
            break
    last = {each.key: each for each in found if isinstance(each, s.Answer) and each.key}
    return [
        last.pop(each.key) if isinstance(each, s.Answer) and each.key else each
        for each in found
        if not (isinstance(each, s.Answer) and each.key and each.key not in last)
    ]


def _flattened(sections: s.Sections) -> Iterator[s.Section]:
    try:
        for each in sections:
            match each:
                case s.Columns():
                    parts = each.columns
                case s.Tabs():
                    parts = [_titled(*tab) for tab in each.tabs.items()]
                case s.Expander():
                    parts = [_titled(each.title, each.sections)] * each.value
                case Folded():  # the rest would stand alone, above the answer
                    parts = [[one for one in each.sections if isinstance(one, Control)]]
                case _:
                    parts = []
                    yield each
            for part in parts:
                yield from _flattened(part)
    except InputError as lack:
        yield s.Missing(str(lack))


def _titled(title: str, sections: s.Sections) -> Iterator[s.Section]:
    yield s.Heading(title)
    yield from sections


def describe_period(data: Dataset, choices: Choices) -> str:
    first, last = (data.format_time(each, "%d %b %Y") for each in time_span(data))
    period = choices.settings(PAGES["trajectories"].view.Settings).period
    return f"It covers {first} to {last}." + f" Trajectories shows {period}." * bool(period)


def write_report(
    data: Dataset, choices: Choices, pages: Sequence[Page], opening: Sequence[str]
) -> str:
    """On the individual or pair of `choices`. `opening` is the Python that makes `data`."""
    who = choices.settings(Subject)
    subject = " and ".join(filter(None, [who.person, who.partner]))
    title = escape(f"{subject}, in {data.name}{' (synthetic)' * data.synthetic}")
    contents = "".join(f'<a href="#{page.name}">{page.title}</a>' for page in pages)
    body = "".join(_page(page, data, choices, opening) for page in pages)
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{_STYLE.read_text(encoding='utf-8')}</style>"
        f"<script>{get_plotlyjs()}</script></head><body><h1>{title}</h1>"
        f'<p class="note">Made by mobviz {mobviz.__version__}. '
        f"{escape(describe_period(data, choices))}</p><nav>{contents}</nav>"
        f"{body}</body></html>"
    )


def _page(page: Page, data: Dataset, choices: Choices, opening: Sequence[str]) -> str:
    view, html = page.view, ""
    parts = getattr(view, "for_report", lambda settings: [settings])
    for settings in parts(choices.settings(view.Settings)):
        sections = collect(view, data, settings)
        controls = [each for each in sections if isinstance(each, Control) and not each.disabled]
        html += "".join(_section(each, opening) for each in sections)
        html += _listed({each.label: each.in_words for each in controls}, "settings")
    return f'<section id="{page.name}"><h2>{page.title}</h2>{html}</section>'


def _section(section: s.Section, opening: Sequence[str]) -> str:
    match section:
        case s.Note():
            return _help(section.text)
        case s.Text():
            return f'<p class="{type(section).__name__.lower()}">{escape(section.text)}</p>'
        case s.Heading():
            return f"<h3>{escape(section.title)}</h3>{_help(section.help)}"
        case s.Metrics():
            return _listed(dict(section.figures), "figures")
        case s.Legend():
            entry = '<span style="color:{1}">●</span> {0}'
            entries = (entry.format(*map(escape, each)) for each in section.colors.items())
            return f"<p>{'&emsp;'.join(entries)}</p>"
        case s.PageLink():
            return _help(f"{PAGES[section.page].title}: {section.remark}")
        case s.Figure():
            caption = f"<figcaption>{escape(section.caption)}</figcaption>"
            return f"<figure>{caption}{_figure(section.figure)}{_help(section.help)}</figure>"
        case s.Table():
            return _table(section)
        case s.Python():
            code = escape(snippet.script(opening, section))
            return f"<details><summary>The same in Python</summary><pre>{code}</pre></details>"
    return ""


def _help(text: str | None) -> str:
    text = _INVITATION.sub("", text or "")
    return f'<p class="note">{escape(text)}</p>' if text else ""


def _figure(figure: go.Figure | Map) -> str:
    parts = on_white(still_figure(figure) if isinstance(figure, Map) else figure)
    config = {"displaylogo": False}
    return pio.to_html(parts, config, include_plotlyjs=False, full_html=False, validate=False)


def table_as_text(table: s.Table, most_rows: int) -> pd.DataFrame:
    """Under the columns' labels, and in their formats."""
    rows, columns = table.shown(most_rows)
    return pd.DataFrame(
        {
            column.label: [_cell(value, column.format) for value in rows[name]]
            for name, column in columns.items()
        }
    )


def _cell(value: Any, spec: str | None) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, pd.Timestamp):
        return f"{value:%a %d %b %Y, %H:%M}"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, float) and not spec:
        spec = ",.0f" if abs(value) >= 100 else ".3g"
    return format(value, f"z{spec}" if isinstance(value, float) else spec or "")  # z: no -0.0


def _table(table: s.Table) -> str:
    rows = table_as_text(table, _MOST_ROWS).to_html(index=False, border=0)
    cut = f"The first {_MOST_ROWS} of {len(table.rows):,} rows." * (len(table.rows) > _MOST_ROWS)
    return f'<div class="table">{rows}</div>{_help(cut)}'


def _listed(values: dict[str, str], kind: str) -> str:
    entries = "".join(
        f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>"
        for name, value in values.items()
    )
    return f'<dl class="{kind}">{entries}</dl>' if values else ""

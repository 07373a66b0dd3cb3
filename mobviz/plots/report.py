"""Sections as one HTML file that opens without a network."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
import plotly.io as pio
from plotly.offline import get_plotlyjs

from mobviz.plots.maps import Map
from mobviz.plots.section import Exhibit, Section

_STYLE = Path(__file__).with_suffix(".css")
# Whatever a figure might ask for, the browser fetches nothing.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)


def report_html(title: str, sections: Sequence[Section]) -> str:
    contents = "".join(
        f'<a href="#part{number}">{escape(each.title)}</a>' for number, each in enumerate(sections)
    )
    body = "".join(_section(number, each) for number, each in enumerate(sections))
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE.read_text(encoding='utf-8')}</style>"
        f"<script>{get_plotlyjs()}</script></head>"
        f"<body><h1>{escape(title)}</h1><nav>{contents}</nav>{body}</body></html>"
    )


def _section(number: int, section: Section) -> str:
    exhibits = "".join(
        f"<figure><figcaption>{escape(caption)}</figcaption>{_exhibit(exhibit)}</figure>"
        for caption, exhibit in section.exhibits
    )
    notes = "".join(f'<p class="note">{escape(note)}</p>' for note in section.notes)
    settings = _listed(section.settings, "settings") if section.settings else ""
    return (
        f'<section id="part{number}"><h2>{escape(section.title)}</h2>'
        f'<p class="answer">{escape(section.answer)}</p>{exhibits}{notes}{settings}</section>'
    )


def _exhibit(exhibit: Exhibit) -> str:
    if isinstance(exhibit, Map):
        return exhibit.to_html()
    if isinstance(exhibit, pd.DataFrame):
        return exhibit.to_html(index=False, border=0, na_rep="–", float_format=_number)
    if isinstance(exhibit, go.Figure):
        # A copy, since the page holds the same figure; Streamlit's template needs Streamlit.
        figure = go.Figure(exhibit).update_layout(template="plotly_white")
        return pio.to_html(
            figure, include_plotlyjs=False, full_html=False, config={"displaylogo": False}
        )
    return _listed(exhibit, "figures")


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _listed(values: Mapping[str, str], kind: str) -> str:
    entries = "".join(
        f"<div><dt>{escape(name)}</dt><dd>{escape(str(value))}</dd></div>"
        for name, value in values.items()
    )
    return f'<dl class="{kind}">{entries}</dl>'

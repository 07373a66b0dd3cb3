"""What did a batch run find? The other views' sections, drawn from its stored tables."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

import mobviz
from mobviz.batch.results import Results
from mobviz.core import phrases
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.results import everyone, individual
from mobviz.views.settings import setting


@dataclass(frozen=True)
class Settings:
    view: str = "Overview"
    search: str = ""
    person: str | None = setting(None, reset_by=("search",))
    place: str | None = setting(None, reset_by=("person", "view"))
    per: Literal["gathering", "record"] = "gathering"
    individuals: bool = False
    provenance: bool = False


def sections(results: Results, settings: Settings) -> s.Sections:
    yield from _origin(results)
    has, place, per = results.tables, settings.place, settings.per
    views = {"Overview": everyone.overview(results, place)}
    if "pairs" in has:
        views["Pairs"] = everyone.pairs(results)
    if "predictor_scores" in has:
        views["Encounter predictor"] = everyone.predictor(results, per)
    if "dynamics" in has or "backtests" in has:
        views["Population"] = everyone.population(results, settings.individuals)
    views["Individual"] = individual.sections(results, settings.person, settings.search, place, per)
    view = c.choose(settings.view, list(views), "Overview")
    yield c.Segments("view", "View", view, list(views))
    yield from views[view]
    title = "How these results were made"
    yield s.Expander("provenance", title, _provenance(results), settings.provenance)


def _origin(results: Results) -> s.Sections:
    about, version = results.manifest["input"], results.manifest["mobviz"]["version"]
    period = f"{about['first'][:10]} to {about['last'][:10]}, in {about['timezone']}"
    yield s.Note(
        f"{about['name']}{' (synthetic data)' * about['synthetic']}: "
        f"{phrases.people(about['people'])}, "
        f"{'with times counted from a start' if about.get('relative_time') else period}. "
        "For maps of tracks and new questions, open the records themselves."
    )
    if version != mobviz.__version__:
        yield s.Caution(
            f"These results were computed by mobviz {version}, and this is {mobviz.__version__}. "
            "Tests and models may have changed since: see the changelog before you publish them."
        )


def _provenance(results: Results) -> s.Sections:
    manifest = results.manifest
    facts = {"mobviz": manifest["mobviz"]["version"], "input_sha256": manifest["input"]["sha256"]}
    facts |= manifest["settings"] | {"people": everyone.count_chosen(results) or "everyone"}

    def in_words(value: object) -> str:
        if value is None:
            return c.AUTOMATIC
        return ", ".join(value) if isinstance(value, list) else c.in_words(value)

    rows = pd.DataFrame({"setting": list(facts), "value": map(in_words, facts.values())})
    name = f"Settings of the run on {manifest['input']['name']}"
    yield s.Table(rows, name, {"setting": "Setting", "value": "Value"})
    yield s.Note("A name that ends in _s is in seconds, and one that ends in _m in metres.")

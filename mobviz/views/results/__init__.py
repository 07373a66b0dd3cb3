"""What did a batch run find? The other views' sections, drawn from its stored tables."""

import pandas as pd

import mobviz
from mobviz.batch.results import Results
from mobviz.core import phrases
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.results import everyone, individual
from mobviz.views.results.settings import (
    INDIVIDUAL,
    OVERVIEW,
    PAIRS,
    POPULATION,
    PREDICTOR,
    Settings,
)

# Each view, and the tables of which it needs one.
_VIEWS = {
    OVERVIEW: (everyone.overview, {"people"}),
    PAIRS: (everyone.pairs, {"pairs"}),
    PREDICTOR: (everyone.predictor, {"predictor_scores"}),
    POPULATION: (everyone.population, {"dynamics", "backtests"}),
    INDIVIDUAL: (individual.sections, {"people"}),
}


def sections(results: Results, settings: Settings) -> s.Sections:
    yield from _origin(results)
    offered = [name for name, (_, tables) in _VIEWS.items() if tables & results.tables.keys()]
    view = c.choose(settings.view, offered, OVERVIEW)
    yield c.Segments("view", "View", view, offered)
    yield from _VIEWS[view][0](results, settings)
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

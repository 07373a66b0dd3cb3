"""The Dynamics page's part of a report."""

from contextlib import suppress

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.dynamics.sampling import DEFAULT_COMPONENTS, components_of
from mobviz.plots import dynamics as plots
from mobviz.plots import theme
from mobviz.plots.section import Exhibit, Section
from mobviz.ui.compute import recall
from mobviz.ui.dynamics.inputs import USUAL_STUDY, USUAL_TEST, Settings
from mobviz.ui.dynamics.sections import (
    MEANING,
    delay_origin,
    in_words,
    sampling_in_words,
    study_of,
    surrogates_for,
)


def report_section(
    data: Dataset, person: str, partner: str | None, settings: tuple[Settings, Settings] | None
) -> Section:
    studied, testing = settings or (USUAL_STUDY, USUAL_TEST)
    if not studied["components"] or set(studied["components"]) - {
        *components_of(data.trace(person))
    }:
        studied = studied | {"components": DEFAULT_COMPONENTS}
    study, test = recall(study_of, data, person, studied), None
    with suppress(InsufficientData):
        test = recall(surrogates_for, data, study, testing)
    color, embedding = theme.person_color(data, person), study.neighbors.parameters
    exhibits: list[tuple[str, Exhibit]] = [
        ("Average mutual information and the delay", plots.delay_figure(study, color)),
        ("False neighbours", plots.neighbors_figure(study, color)),
    ]
    if test:
        exhibits.append(("Against linear surrogates", plots.band_figure(study, test, color)))
    used = {
        "Components": ", ".join(study.movement.components),
        "Step": "all fixes in order"
        if studied["all_fixes"]
        else phrases.duration(study.movement.step),
        "Delay": phrases.count(embedding.delay, "step"),
        "Theiler window": phrases.count(embedding.theiler, "step"),
        "Ratio": f"{embedding.ratio:g}",
        "Most delays per component": str(embedding.max_dim),
        "Surrogates": str(testing["n_surrogates"]),
        "Test on ranks": "yes" if testing["normal_scores"] else "no",
    }
    meaning = MEANING[test.rejected] if test else "There are too few points for the surrogate test."
    notes = [delay_origin(study), sampling_in_words(study), meaning]
    return Section("Dynamics", in_words(study, test)[0], exhibits, used, notes)

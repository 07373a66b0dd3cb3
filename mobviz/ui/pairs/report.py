"""The Pairs page's part of a report."""

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.plots import pairs as plots
from mobviz.plots.section import Exhibit, Section
from mobviz.ui.compute import recall
from mobviz.ui.pairs.couple import closeness, ranked_partners, study_pair, verdict
from mobviz.ui.pairs.ranking import PairSettings, compared_by, rank


def report_section(
    data: Dataset, person: str, partner: str | None, settings: PairSettings | None
) -> Section:
    """The pair, or the person and their best partner."""
    ranking = recall(rank, data, settings or PairSettings())
    partners = recall(ranked_partners, data, ranking, person)
    if partners.empty or (partner and not (partners["partner"] == partner).any()):
        other = partner or "anyone"
        raise InsufficientData(f"{person} was not tracked together with {other} for long enough.")
    other = partner or partners["partner"].iloc[0]
    pair = recall(study_pair, data, ranking, partners, person, other)
    best = plots.partners_figure(partners, ranking.by, pair.colors[0])
    exhibits: list[tuple[str, Exhibit]] = [(f"Best partners of {person}", best)]
    if partner:
        exhibits.append(("Who leads", plots.lag_figure(pair.lags, *pair.users, pair.colors[0])))
        exhibits += filter(None, [closeness(data, ranking, pair)])
    tested = ranking.table if ranking.survey.is_complete else partners
    return Section(
        "Pairs",
        verdict(pair)[0],
        exhibits,
        {
            "Ranked by": plots.MEASURES[ranking.by],
            "Compared by": compared_by(ranking.survey.where),
            "Pairs tested": f"{tested['q_value'].notna().sum():,}",
        },
        [
            "Excess mutual information (MI) is what the two records tell about each other, above "
            "the same records shifted by whole weeks or days. q is the expected share of false "
            "pairs among those at least as clear."
        ],
    )

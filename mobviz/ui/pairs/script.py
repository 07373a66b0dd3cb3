"""The Python behind the Pairs page."""

from mobviz.pairs.ranking import SIGNIFICANT_Q
from mobviz.ui import snippet
from mobviz.ui.pairs.couple import Pair
from mobviz.ui.pairs.ranking import Ranking


def python(ranking: Ranking, pair: Pair | None) -> None:
    """Where not every pair is ranked, it gives the chosen individual's."""
    settings, is_complete = ranking.settings, ranking.survey.is_complete
    if not (is_complete or pair):
        return
    given: dict[str, object] = {
        "source": settings.source,
        "step": settings.step,
        "cell_m": settings.cell_m,
    }
    given |= {"user": pair.users[0]} if pair and not is_complete else {}
    chosen = {name: value for name, value in given.items() if value is not None}
    lines = [f"pairs = {snippet.call('rank_pairs', {'by': ranking.by} | chosen)}"]
    if is_complete:
        lines += [
            "best = pairs.iloc[0]",
            f'print(f"Best pair\'s score: {{best.{ranking.by}:z.2f}}")',
        ]
        if (ranking.table["q_value"] < SIGNIFICANT_Q).sum() > 1:
            lines.append(f'print(f"Beyond chance: {{(pairs.q_value < {SIGNIFICANT_Q}).sum():,}}")')
    if pair and pair.row["mi"] > 0 and pair.row["q_value"] >= 0:
        lines += [
            f"two = {snippet.literal(pair.users)}",
            "pair = pairs[pairs.user_a.isin(two) & pairs.user_b.isin(two)].iloc[0]",
            'print(f"Their excess MI: {pair.excess_mi:z.2f}")',
            'print(f"Their q: {pair.q_value:.2g}")',
        ]
    snippet.python("\n".join(lines))

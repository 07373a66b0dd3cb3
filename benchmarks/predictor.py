"""Evaluation against scikit-learn, and a question: python -m benchmarks.predictor [--scored N]."""

from datetime import time
from functools import partial

import numpy as np
from sklearn.model_selection import KFold
from sklearn.naive_bayes import CategoricalNB

from benchmarks.encounters import campus_arguments
from benchmarks.timing import best_time, report
from mobviz.dataset import Dataset
from mobviz.encounters import evaluate, explorer
from mobviz.encounters.extraction import EncounterRules
from mobviz.encounters.models.base import Settings
from mobviz.encounters.records import TARGETS, Records
from mobviz.synthetic import campus


def loop_over_scikit_learn(everyone: list[Records]) -> list[float]:
    """Top-3 accuracy for each person, target and fold. Each distinct question is asked once."""
    accuracies = []
    for records in everyone:
        context = Settings().context_of(records.wall)
        features = np.column_stack(np.divmod(context, 12))
        for train, test in KFold(4, shuffle=True, random_state=0).split(features):
            _, first, same_as = np.unique(context[test], return_index=True, return_inverse=True)
            for target in TARGETS:
                truth = records.labels(target).of_record
                model = CategoricalNB(min_categories=[7, 12]).fit(features[train], truth[train])
                scores = model.predict_joint_log_proba(features[test[first]])
                top = model.classes_[np.argsort(-scores, axis=1)[:, :3]]
                accuracies.append((top[same_as] == truth[test, None]).any(axis=1).mean())
    return accuracies


def ask(data: Dataset, user: str) -> None:
    """All that the Predictor page computes for a person it has not seen."""
    history = explorer.history_of(data, EncounterRules(), user, Settings())
    question = explorer.Question(3, time(10))
    explorer.week_grid(history, question.model)
    explorer.answer(history, question)
    explorer.reasons(history, question, "place")


def main() -> None:
    parser = campus_arguments(__doc__)
    parser.add_argument("--scored", type=int, help="score only this many people, drawn at random")
    size = vars(parser.parse_args())
    scored = size.pop("scored")
    data = campus(**size).data
    index = EncounterRules().index(data)
    chosen = index.shuffled(10)[:scored]
    users = index.people.categories[chosen].tolist()
    report("A question about a new person", best_time(partial(ask, data, users[0])))

    score = partial(evaluate, index, models=["weighted"], scheme="folds")
    score(users=users[:2])
    ours_s = best_time(partial(score, users=users), repeats=1, warm=False)
    peer_s = 0.0
    for batch in np.array_split(chosen, len(chosen) // 100 + 1):
        records = [Records.of(index, code) for code in batch]  # not charged to the peer
        peer_s += best_time(partial(loop_over_scikit_learn, records), repeats=1, warm=False)
    report(f"4-fold evaluation of {len(users):,} people", ours_s, "CategoricalNB", peer_s)


if __name__ == "__main__":
    main()

"""The paper's evaluation against scikit-learn, the page's own, and one question."""

from functools import partial
from types import ModuleType

import numpy as np

from benchmarks.inputs import Inputs, described
from benchmarks.timing import Peer, Work, compare, start_table
from mobviz import Dataset, EncounterPredictor, load_sample
from mobviz.encounters.extraction import EncounterRules
from mobviz.prediction import evaluate, forecast_meetings
from mobviz.prediction.models.base import ModelOptions
from mobviz.prediction.records import TARGETS, Records

SCORED, PEERS_STRIDE, SCORED_DAILY = 100, 4, 10


def run(inputs: Inputs) -> None:
    start_table()
    for data in (load_sample("campus"), inputs.campus):
        size, index = described(data, "WiFi users"), EncounterRules().index(data)
        chosen = index.shuffled(10)[:SCORED]
        users = index.people.categories[chosen].tolist()
        some = [Records.of(index, [user]) for user in users[::PEERS_STRIDE]]
        loop = partial(scikit_learns, some)
        compare(
            f"4 folds of the weighted model, {len(users)} people",
            size,
            partial(evaluate, index, users=users, models=["weighted"], scheme="folds"),
            Peer("sklearn", loop, "`CategoricalNB`", "scikit-learn", share=len(some) / len(users)),
        )
        daily = partial(evaluate, index, users=users[:SCORED_DAILY])
        compare(f"Every model a day ahead, {SCORED_DAILY} people", size, daily)
        compare("A question about a new person", size, partial(ask, data, users[0]))
        tomorrow = partial(forecast_meetings, data)
        compare("Whom one person will meet tomorrow", size, partial(tomorrow, users=users[:1]))
        compare("Who will meet tomorrow, everyone", size, tomorrow)


def scikit_learns(everyone: list[Records], _: ModuleType) -> Work:
    return partial(loop_over_scikit_learn, everyone)


def loop_over_scikit_learn(everyone: list[Records]) -> list[float]:
    """Top-3 accuracy for each person, target and fold. Each distinct question is asked once."""
    from sklearn.model_selection import KFold
    from sklearn.naive_bayes import CategoricalNB

    accuracies = []
    for records in everyone:
        context = ModelOptions().slot_of_week(records.wall)
        features = np.column_stack(np.divmod(context, 12))
        for train, test in KFold(4, shuffle=True, random_state=0).split(features):
            _, first, same_as = np.unique(context[test], return_index=True, return_inverse=True)
            for target in TARGETS:
                truth = records.labels(target).of_row
                model = CategoricalNB(min_categories=[7, 12]).fit(features[train], truth[train])
                scores = model.predict_joint_log_proba(features[test[first]])
                top = model.classes_[np.argsort(-scores, axis=1)[:, :3]]
                accuracies.append((top[same_as] == truth[test, None]).any(axis=1).mean())
    return accuracies


def ask(data: Dataset, user: str) -> None:
    """Fit to a person, and ask all three questions."""
    model = EncounterPredictor().fit(EncounterRules().index(data), user, data=data)
    for answer in (model.chance, model.places, model.contacts, model.duration):
        answer("2030-03-06 10:00")

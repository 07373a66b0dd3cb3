from mobviz.ui import results, results_everyone, results_person
from mobviz.ui.page import enter_frame

enter_frame()
found = results.open_launched()
results.sidebar(found)

match results.pick_view(found):
    case results.PAIRS:
        results_everyone.pairs_view(found)
    case results.POPULATION:
        results_everyone.population_view(found)
    case results.PERSON:
        results_person.person_view(found)
    case _:
        results_everyone.overview(found)

from mobviz.ui.page import enter_frame
from mobviz.ui.results import everyone, frame, person

enter_frame()
found = frame.open_launched()
frame.sidebar(found)

match frame.pick_view(found):
    case frame.PAIRS:
        everyone.pairs_view(found)
    case frame.POPULATION:
        everyone.population_view(found)
    case frame.PERSON:
        person.person_view(found)
    case _:
        everyone.overview(found)

from mobviz.ui.page import open_page
from mobviz.ui.population import run, sections

data = open_page()
run.open_chosen_person()
study, wanted, status = run.ask(data)

with status:
    found = run.results(study, wanted)
sections.draw(found, run.choose_person, among=len(study.order))
run.python(study, found)

# Last, so that what is finished can be read and clicked meanwhile.
with status:
    run.go_on(study, wanted, found)

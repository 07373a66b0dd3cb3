from mobviz.ui import population, population_run
from mobviz.ui.page import open_page

data = open_page()
population_run.open_chosen_person()
run, wanted, status = population_run.ask(data)

with status:
    found = population_run.results(run, wanted)
population.sections(found, population_run.choose_person, among=len(run.order))
population_run.python(run, found)

# Last, so that what is finished can be read and clicked meanwhile.
with status:
    population_run.go_on(run, wanted, found)

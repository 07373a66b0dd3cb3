from mobviz.ui import forecast
from mobviz.ui.forecast_inputs import ask
from mobviz.ui.forecast_origin import origin_section
from mobviz.ui.forecast_scores import scores_section
from mobviz.ui.page import open_page

data = open_page()
question = ask(data)
trial, entries = forecast.first_results(data, question)

forecast.lead(question, trial, entries)
origin_section(question, trial, entries)
scores_section(data, question, trial)
forecast.python(question)

from mobviz.ui import forecast, forecast_gaps, forecast_origin
from mobviz.ui.forecast_inputs import ask
from mobviz.ui.page import open_page

data = open_page()
question = ask(data)
trial, entries = forecast.first_results(data, question)

forecast.lead(question, trial, entries)
forecast_origin.origin_section(question, trial, entries)
forecast.table_section(data, trial)
forecast.horizon_section(data, question, trial)
forecast_gaps.gaps_section(data, trial)

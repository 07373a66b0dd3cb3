"""Seeded synthetic datasets of any size, with the truth that was planted in them."""

from mobviz.synthetic.call_records import city_calls, write_city_calls
from mobviz.synthetic.gps_traces import town
from mobviz.synthetic.herds import herd
from mobviz.synthetic.wifi_sessions import campus
from mobviz.synthetic.world import Synthetic

__all__ = ["Synthetic", "campus", "city_calls", "herd", "town", "write_city_calls"]

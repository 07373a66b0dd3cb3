"""For pages that are not views yet."""

from mobviz.runtime.jobs import job

waiting = job

"""For pages that are not views yet."""

from mobviz.runtime.cache import compute

recall = compute

"""Positions, times, stays and places: what every analysis stands on."""

"""The dataset, and the positions, clocks, stays and places that every analysis stands on."""

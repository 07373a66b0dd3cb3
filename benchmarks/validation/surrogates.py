"""How closely IAAFT surrogates keep the spectrum of latitude, beside NeuroKit2's."""

import argparse
from pathlib import Path

import neurokit2
import numpy as np

import mobviz
from benchmarks.dynamics import BUFFALO, SURROGATES, TAXI, neurokits, positions, surrogates
from mobviz.dynamics.series import to_normal_scores


def spectrum_error(values: np.ndarray, made: np.ndarray) -> float:
    """The relative root-mean-square error of the Fourier amplitudes, averaged over surrogates."""
    wanted, kept = np.abs(np.fft.rfft(values))[1:], np.abs(np.fft.rfft(made))[:, 1:]
    return float(np.linalg.norm(kept - wanted, axis=1).mean() / np.linalg.norm(wanted))


def report(name: str, both: np.ndarray) -> None:
    values = both[:, 0]
    made = {
        "alone": surrogates(both[:, :1])[..., 0],
        "jointly with longitude": surrogates(both)[..., 0],
        "NeuroKit2": np.array(neurokits(values, neurokit2, SURROGATES)()),
    }
    print(
        name,
        *(f"{how}: {spectrum_error(values, each):.2g}" for how, each in made.items()),
        sep="; ",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the public datasets")
    folder = parser.parse_args().folder
    taxi = positions(mobviz.load(folder / "cabspotting.zip").trace(TAXI))
    report(TAXI, taxi)
    report(f"{TAXI}, normal scores", to_normal_scores(taxi, np.random.default_rng(0)))
    report(BUFFALO, positions(mobviz.load(folder / "buffalo.csv.gz").trace(BUFFALO)))

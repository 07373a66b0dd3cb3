"""Multivariate IAAFT surrogates (Schreiber and Schmitz 2000)."""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

from mobviz.core.tables import Floats

BATCH = 4  # transforms run several times faster side by side

_MOMENTUM = 0.95
_MOST_ROUNDS = 60
_PATIENCE = 5
_LEAST_GAIN = 0.1


def iaaft(series: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Shape (count, n, components): the values reordered to keep spectra and cross-spectra.

    Each round imposes the spectrum, then the values. Carrying momentum between rounds, as fast
    Griffin-Lim does (Perraudin et al. 2013), reaches a closer spectrum in far fewer of them.
    """
    columns = np.ascontiguousarray(series.T)
    spread = columns.std(axis=1, keepdims=True)
    scaled = ((columns - columns.mean(axis=1, keepdims=True)) / spread).astype(np.float32)
    spectrum, levels = rfft(scaled), np.sort(scaled)
    current = np.stack([rng.permuted(scaled, axis=1) for _ in range(count)])
    previous = None
    errors: list[float] = []
    while True:
        smooth = _with_spectrum(current, spectrum)
        errors.append(float(np.square(smooth - current).sum()))
        if _has_settled(errors):
            break
        ahead = smooth
        if previous is not None and errors[-1] < errors[-2]:  # else it overshot
            ahead = smooth + _MOMENTUM * (smooth - previous)
        current, previous = _in_order_of(ahead, levels), smooth
    smooth = _with_spectrum(_in_order_of(smooth, levels), spectrum)
    return _in_order_of(smooth, np.sort(columns)).transpose(0, 2, 1)


def _has_settled(errors: list[float]) -> bool:
    if len(errors) <= _PATIENCE:
        return False
    gained = min(errors[-_PATIENCE:]) < (1 - _LEAST_GAIN) * min(errors[:-_PATIENCE])
    return not gained or len(errors) >= _MOST_ROUNDS


def _with_spectrum(
    current: NDArray[np.float32], spectrum: NDArray[np.complex64]
) -> NDArray[np.float32]:
    """The nearest series whose components differ from the original's by one shared phase."""
    turn = (rfft(current) * spectrum.conj()).sum(axis=1, keepdims=True)
    turn[turn == 0] = 1
    return irfft(spectrum * (turn * (1 / np.abs(turn))), current.shape[-1])


def _in_order_of(pattern: NDArray[np.float32], levels: NDArray[np.floating]) -> NDArray:
    """Each component's sorted `levels`, arranged to rise and fall as `pattern` does."""
    # Sorting each value's bits with its position attached is twice as fast as an argsort.
    bits = pattern.view(np.int32)
    keys = np.empty(pattern.shape, "<i8")
    halves = keys.view("<i4")
    halves[..., 0::2] = np.arange(pattern.size, dtype=np.int32).reshape(pattern.shape)
    halves[..., 1::2] = bits ^ (bits >> 31 & 0x7FFFFFFF)
    keys.sort()
    keys &= 0xFFFFFFFF
    arranged = np.empty(pattern.size, levels.dtype)
    arranged[keys] = levels
    return arranged.reshape(pattern.shape)

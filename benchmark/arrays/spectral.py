"""The spectral flow sample in NumPy, with SciPy's transforms on every core."""

import copy
import os
from typing import Any

import numpy as np
import scipy.fft

Array = np.typing.NDArray[Any]
THREADS = len(os.sched_getaffinity(0))


class Flow:
    """A call is a step."""

    def __init__(self, vorticity: Array, settings: Array) -> None:
        viscosity, self.dt = settings
        n = len(vorticity)
        kx, ky = np.fft.rfftfreq(n, 1 / n), np.fft.fftfreq(n, 1 / n)[:, None]
        squared = kx * kx + ky * ky
        to_stream = np.divide(1, squared, out=np.zeros_like(squared), where=squared != 0)
        self.factors = [1j * ky * to_stream, -1j * kx * to_stream, 1j * kx, 1j * ky]
        self.decay = np.exp(-viscosity * self.dt * squared)
        self.sign = -1.0 * (3 * np.maximum(kx, abs(ky)) < n)
        self.w = scipy.fft.rfft2(vorticity)
        self.change = self.last = self.find_change()
        self.start = copy.copy(self)

    def find_change(self) -> Any:
        u, v, wx, wy = (scipy.fft.irfft2(k * self.w, overwrite_x=True, workers=THREADS) for k in self.factors)
        return self.sign * scipy.fft.rfft2(u * wx + v * wy, workers=THREADS)

    def __call__(self) -> None:
        self.w = self.decay * (self.w + self.dt * (1.5 * self.change - 0.5 * self.decay * self.last))
        self.last, self.change = self.change, self.find_change()

    def answer(self) -> Any:
        own = copy.copy(self.start)
        for _ in range(3):
            own()
        return scipy.fft.irfft2(own.w)

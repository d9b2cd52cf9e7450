"""Turns a sound file into a model's input."""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray


def read_sound(path: Path) -> NDArray[np.float32]:
    """One channel, at 16,000 samples a second."""
    with path.open("rb") as file:
        try:
            channels, rate = soundfile.read(file, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as cause:
            raise ValueError(f"{path} is not a WAV, FLAC, Ogg or MP3 file: {cause.error_string}") from cause
    if not len(channels):
        raise ValueError(f"{path} has no samples")
    return np.asarray(soxr.resample(channels.mean(1), rate, 16000), np.float32)

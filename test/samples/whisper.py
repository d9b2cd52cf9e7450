"""Checks the transcription sample on openai/whisper-tiny against transformers' tokens: whisper.py PROGRAMS_FOLDER."""

import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "samples/models"))
import numpy as np
import torch
import transformers
from hub import FetchError, find_model
from sound import read_sound

try:
    folder = find_model("openai/whisper-tiny", "tokenizer.json")
except FetchError as error:
    print(f"Skipped: {error}")
    sys.exit(0)
transformers.logging.set_verbosity_error()
processor = transformers.WhisperProcessor.from_pretrained(folder)
model = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)

for voice, named, text in [
    ("en-us", [], "The quick brown fox jumps over the lazy dog. Then it goes home, and sleeps until the morning."),
    ("fr", ["fr"], "Bonjour tout le monde, il fait très beau aujourd'hui."),
]:
    with tempfile.TemporaryDirectory() as work:
        subprocess.run(["espeak-ng", "-v", voice, "-s", "140", "-w", Path(work, "speech.wav"), text], check=True)
        np.save(Path(work, "sound.npy"), sound := read_sound(Path(work, "speech.wav")))
        command = [Path(sys.argv[1], "transcribe"), folder, Path(work, "sound.npy"), *named]
        got = list(map(int, subprocess.run(command, check=True, capture_output=True).stdout.split()))
    features = processor(sound, sampling_rate=16000, return_tensors="pt").input_features
    wanted = model.generate(features, task="transcribe", language=named[0] if named else None)[0].tolist()
    print(processor.decode(got))
    assert len(got) > 8 and got == wanted, (got, wanted)

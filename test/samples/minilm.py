"""Checks the embedding sample on all-MiniLM-L6-v2 against PyTorch's values: minilm.py EMBED."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = os.environ.get("ETL_LIKE_MINILM")
if not FOLDER:
    print("Skipped: set ETL_LIKE_MINILM to a folder that holds sentence-transformers/all-MiniLM-L6-v2.")
    sys.exit(77)
try:
    import numpy as np
except ImportError:
    print("Skipped: this test needs NumPy.")
    sys.exit(77)

# "The obvious formula is the fast one, and it is right." and "A cat sleeps."
TOKENS = [
    [101, 1996, 5793, 5675, 2003, 1996, 3435, 2028, 1010, 1998, 2009, 2003, 2157, 1012, 102],
    [101, 1037, 4937, 25126, 1012, 102, -1, -1, -1, -1, -1, -1, -1, -1, -1],
]
# Every 48th element of the normalised mean of BertModel's last states, from PyTorch 2.10, and the two vectors' product.
PYTORCH = [
    [0.010503, 0.057087, -0.052508, 0.027834, -0.056231, 0.031727, 0.066065, -0.038214],
    [0.093675, 0.022177, 0.05295, -0.009345, 0.046498, -0.007312, -0.05018, -0.012535],
]
LIKENESS = -0.007273

with tempfile.TemporaryDirectory() as work:
    np.save(Path(work, "tokens.npy"), TOKENS)
    subprocess.run([sys.argv[1], FOLDER, Path(work, "tokens.npy"), Path(work, "embeddings.npy")], check=True)
    embeddings = np.load(Path(work, "embeddings.npy"))
    for weights, least, most in [("q8", 0.999, 0.99999), ("q4", 0.9, 0.999), ("bf16", 0.9999, 1.0001)]:
        files = [Path(work, "tokens.npy"), Path(work, "narrow.npy")]
        subprocess.run([sys.argv[1], FOLDER, *files, "--weights", weights], check=True)
        cosines = (np.load(files[1]) * embeddings).sum(1)
        assert least < cosines.min() < most, (weights, cosines)
np.testing.assert_allclose(embeddings[:, ::48], PYTORCH, atol=3e-6)
np.testing.assert_allclose(embeddings[0] @ embeddings[1], LIKENESS, atol=3e-6)

"""Checks what peers.cpp prints: against_python.py PROGRAM {NumPy|SciPy|PyTorch}."""

import subprocess
import sys

PROGRAM, PEER = sys.argv[1:]
try:
    import numpy as np

    if PEER == "SciPy":
        import scipy.sparse
    if PEER == "PyTorch":
        import torch
except ImportError as missing:
    print(f"Skipped: {missing}. Run `pip install {missing.name}`.")
    sys.exit(77)


def wave(pace, rows, columns):
    return np.sin(pace * np.arange(1, rows * columns + 1) ** 2).reshape(rows, columns)


def by_numpy(x, z):
    f = np.fft
    return {
        "fft": f.fft2(z),
        "ifft": f.ifft(z, axis=0),
        "rfft": f.rfftn(x, axes=(1, 0)),
        "irfft": f.irfft2(z),
        "irfft_cut": f.irfft(z, 7),
        "irfft_filled": f.irfft(z, 16, 0),
        "fftfreq": np.concatenate([f.fftfreq(5, 0.1), f.fftfreq(6), f.rfftfreq(7, 2)]),
        "fftshift": f.fftshift(z),
        "ifftshift": f.ifftshift(z, -1),
    }


def by_scipy(x, _):
    k = np.arange(30)
    a = scipy.sparse.csr_array((wave(0.3, 1, 30)[0], (k * k % 9, k * 3 % 5)), (9, 5))
    assert a.nnz < 30 and 0 in np.diff(a.indptr)  # repeats, and empty rows
    return {"sparse": a @ x, "sparse_turned": a.T @ x[0, :9]}


def by_pytorch(x, z):
    x, z, f = torch.tensor(x), torch.tensor(z), torch.fft

    def hann(n):
        return torch.hann_window(n, dtype=torch.float64)

    def stft(signal, size, hop):
        return torch.stft(signal, size, hop, window=hann(size), return_complex=True)

    def gradient(at, function):
        def loss(own):
            y = function(own)
            return (y * torch.tensor(wave(0.7, *y.shape) + 1j * wave(0.9, *y.shape))).real.sum()

        return torch.func.grad(loss)(at).resolve_conj()

    signal = x[0].clone().requires_grad_()
    stft(signal, 6, 2).abs().sum().backward()
    return {
        "stft": stft(x, 8, 3),
        "stft_complex": stft(z[0], 5, 1),
        "istft": torch.istft(z, 9, 2, window=hann(9)),
        "istft_long": torch.istft(z, 8, 3, window=hann(8) + 1, length=40),
        "through_fft": gradient(z, lambda own: f.fft(own, dim=0) + f.ifft(own)),
        "through_rfft": gradient(x, f.rfft2),
        "through_irfft": gradient(z, lambda own: f.irfft(own, 8)),
        "through_irfft_filled": gradient(z, lambda own: f.irfft(own, 13, 0)),
        "through_istft": gradient(z, lambda own: torch.istft(own, 8, 2, window=hann(8))[None]),
        "through_stft": signal.grad,
    }


printed = {}
for line in subprocess.run([PROGRAM], check=True, capture_output=True, text=True).stdout.splitlines():
    (name, *shape), values = (part.split() for part in line.split("="))
    printed[name] = np.array(values, float).view(complex).reshape([int(extent) for extent in shape])
peer = {"NumPy": by_numpy, "SciPy": by_scipy, "PyTorch": by_pytorch}[PEER]
for name, wanted in peer(wave(0.1, 5, 11), wave(0.1, 5, 11) + 1j * wave(0.2, 5, 11)).items():
    np.testing.assert_allclose(printed[name], np.asarray(wanted, complex), atol=1e-11, err_msg=name, strict=True)

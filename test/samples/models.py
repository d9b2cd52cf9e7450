"""Checks the model samples on tiny made-up models, against NumPy: models.py PROGRAMS_FOLDER."""

import json
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import numpy as np
except ImportError:
    print("Skipped: this test needs NumPy.")
    sys.exit(77)

PROGRAMS = Path(sys.argv.pop(1))


class Models(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.random = np.random.default_rng(0)
        self.weights = {}

    def weight(self, name, *shape, low=-1):
        """Made at its first use, of values that bfloat16 holds."""
        return self.weights.setdefault(name, self.random.integers(low * 32, 33, shape) / 64)

    def save(self, config, kind):
        header, data = {}, b""
        for name, values in self.weights.items():
            single = values.astype("<f4")
            stored = (single if kind == "F32" else (single.view("<u4") >> 16).astype("<u2")).tobytes()
            header[name] = {"dtype": kind, "shape": values.shape, "data_offsets": [len(data), len(data) + len(stored)]}
            data += stored
        text = json.dumps(header).encode()
        (self.folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)
        (self.folder / "config.json").write_text(json.dumps(config))

    def run_program(self, name, values, *more):
        np.save(self.folder / "input.npy", values)
        command = [PROGRAMS / name, self.folder, self.folder / "input.npy", *more]
        return subprocess.run(command, capture_output=True, text=True)

    def unit(self, x, name, outputs, size, stride=1):
        filters = self.weight(f"{name}.convolution.weight", outputs, x.shape[1], size, size)
        padded = np.pad(x, [(0, 0), (0, 0), (size // 2,) * 2, (size // 2,) * 2])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]
        mean, gamma, beta = (
            self.weight(f"{name}.normalization.{n}", outputs) for n in ["running_mean", "weight", "bias"]
        )
        var = self.weight(f"{name}.normalization.running_var", outputs, low=1)
        y = np.einsum("nchwij,ocij->nhwo", windows, filters)
        return ((y - mean) / np.sqrt(var + 1e-5) * gamma + beta).transpose(0, 3, 1, 2)

    def test_classify(self):
        images = self.random.standard_normal((2, 3, 21, 26), np.float32)
        h = np.maximum(self.unit(images, "resnet.embedder.embedder", 4, 7, 2), 0)
        padded = np.pad(h, [(0, 0), (0, 0), (1, 1), (1, 1)])
        h = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))[:, :, ::2, ::2].max((4, 5))
        for stage, layer, width, stride in [(0, 0, 8, 1), (0, 1, 8, 1), (1, 0, 12, 2)]:
            at = f"resnet.encoder.stages.{stage}.layers.{layer}"
            inner = np.maximum(self.unit(h, f"{at}.layer.0", 3, 1), 0)
            inner = np.maximum(self.unit(inner, f"{at}.layer.1", 3, 3, stride), 0)
            h = self.unit(h, f"{at}.shortcut", width, 1, stride) if layer == 0 else h
            h = np.maximum(h + self.unit(inner, f"{at}.layer.2", width, 1), 0)
        scores = h.mean((2, 3)) @ self.weight("classifier.1.weight", 3, 12).T + self.weight("classifier.1.bias", 3)
        self.save({"model_type": "resnet", "depths": [2, 1], "id2label": dict(enumerate("abc"))}, "F32")
        done = self.run_program("classify", images, self.folder / "scores.npy")
        np.testing.assert_allclose(np.load(self.folder / "scores.npy"), scores, atol=1e-5)
        self.assertEqual(done.stdout.split()[1], "abc"[scores[0].argmax()])
        self.run_program("classify", images, self.folder / "scores.npy", "--weights", "q8")
        self.assertTrue(1e-5 < abs(np.load(self.folder / "scores.npy") - scores).max() < 0.01)

    def next_token(self, tokens):
        def norm(x, name):
            return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * self.weight(f"model.{name}.weight", 16) * 4

        def dense(x, name, outputs):
            return x @ self.weight(f"model.{name}_proj.weight", outputs, x.shape[1]).T

        def heads(x, turn=True):
            x = x.reshape(len(tokens), -1, 4).transpose(1, 0, 2)
            z = (x[..., :2] + 1j * x[..., 2:]) * np.exp(1j * np.outer(range(len(tokens)), [1, 0.1]))
            return np.repeat(np.concatenate([z.real, z.imag], -1) if turn else x, 4 // len(x), 0)

        h = self.weight("model.embed_tokens.weight", 50, 16)[tokens]
        for at in ["layers.0", "layers.1"]:
            x = norm(h, f"{at}.input_layernorm")
            q, k, v = (dense(x, f"{at}.self_attn.{n}", 16 if n == "q" else 8) for n in "qkv")
            p = np.tril(np.exp(heads(q) @ heads(k).transpose(0, 2, 1) / 2))
            mixed = (p / p.sum(-1, keepdims=True)) @ heads(v, turn=False)
            h = h + dense(mixed.transpose(1, 0, 2).reshape(-1, 16), f"{at}.self_attn.o", 16)
            x = norm(h, f"{at}.post_attention_layernorm")
            gate = dense(x, f"{at}.mlp.gate", 24)
            h = h + dense(gate / (1 + np.exp(-gate)) * dense(x, f"{at}.mlp.up", 24), f"{at}.mlp.down", 16)
        return int((self.weight("lm_head.weight", 50, 16) @ norm(h[-1], "norm")).argmax())

    def test_generate(self):
        tokens = [3, 1, 4, 1, 5]
        for _ in range(10):
            tokens.append(self.next_token(tokens))
        self.weights = {name: values * (4 if "norm" in name else 1) for name, values in self.weights.items()}
        sizes = {
            "num_hidden_layers": 2,
            "num_attention_heads": 4,
            "num_key_value_heads": 2,
            "max_position_embeddings": 20,
        }
        self.save({"model_type": "llama", "rms_norm_eps": 1e-5, "rope_theta": 100, "eos_token_id": -1, **sizes}, "BF16")
        self.assertGreater(len(set(tokens[5:])), 3)
        self.assertEqual(self.run_program("generate", tokens[:5], "10").stdout.split(), list(map(str, tokens[5:])))
        self.assertIn("at most 20 tokens", self.run_program("generate", tokens[:5], "16").stderr)
        self.assertIn("index 50 is outside", self.run_program("generate", [50], "1").stderr)

    def test_a_wrong_folder_is_named(self):
        def refusal():
            done = self.run_program("embed", [[1]], self.folder / "out.npy")
            self.assertEqual(done.returncode, 1)
            return done.stderr

        self.assertIn("config.json: cannot open it", refusal())
        self.save({"model_type": "resnet"}, "F32")
        self.assertIn('model_type is "resnet", but this program runs "bert"', refusal())
        self.save({"model_type": "bert", "hidden_act": "relu"}, "F32")
        self.assertIn('hidden_act is "relu"', refusal())
        self.save({"model_type": "bert"}, "F32")
        self.assertIn("no array is named", refusal())


if __name__ == "__main__":
    unittest.main()

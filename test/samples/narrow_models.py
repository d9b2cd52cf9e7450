"""Checks the model samples' narrow weights, and a Llama's GGUF file: narrow_models.py PROGRAMS_FOLDER."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "benchmark/models"), str(ROOT / "samples/models")]
try:
    import gguf
    import numpy as np
    import safetensors.numpy
    import tokenizers
    from gguf_tokenizer import write_tokenizer
    from to_gguf import write_gguf
except ImportError as missing:
    print(f"Skipped: {missing}. Run `pip install gguf safetensors tokenizers`.")
    sys.exit(77)

PROGRAMS = Path(sys.argv.pop(1))
CONFIG = {
    "model_type": "llama",
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 40,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100.0,
}


def random_llama():
    shapes = {"model.embed_tokens": (50, 64), "lm_head": (50, 64), "model.norm": (64,)}
    in_layer = {"input_layernorm": (64,), "post_attention_layernorm": (64,), "mlp.down_proj": (64, 96)}
    in_layer |= {f"mlp.{name}_proj": (96, 64) for name in ["gate", "up"]}
    in_layer |= {f"self_attn.{name}_proj": (32 if name in "kv" else 64, 64) for name in "qkvo"}
    shapes |= {f"model.layers.{i}.{name}": shape for i in range(2) for name, shape in in_layer.items()}
    random = np.random.default_rng(0)
    return {
        f"{name}.weight": np.float32(random.integers(-32, 33, shape) / 128 + (len(shape) == 1))
        for name, shape in shapes.items()
    }


class NarrowModels(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder, self.weights = Path(folder.name), random_llama()
        safetensors.numpy.save_file(self.weights, self.folder / "model.safetensors")
        (self.folder / "config.json").write_text(json.dumps(CONFIG))
        np.save(self.folder / "prompt.npy", [3, 1, 4, 1, 5, 9, 2, 6])

    def generate(self, model, *options):
        command = [PROGRAMS / "generate", model, self.folder / "prompt.npy", "20", *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def as_gguf(self, kind):
        return write_gguf(self.folder, self.weights, kind, self.folder / "model.gguf")

    def test_a_file_answers_as_its_folder_does_in_the_same_format(self):
        answers = {}
        for kind, own in [("F32", ""), ("F16", ""), ("BF16", ""), ("Q8_0", "q8"), ("Q4_0", "q4")]:
            with self.subTest(kind):
                answers[kind] = self.generate(self.folder, *(["--weights", own] if own else [])).stdout.split()
                self.assertGreater(len(set(answers[kind])), 5)
                self.assertEqual(self.generate(self.as_gguf(kind)).stdout.split(), answers[kind])
        self.assertNotEqual(answers["Q4_0"], answers["F32"])
        self.assertEqual(self.generate(self.as_gguf("F32"), "--weights", "q4").stdout.split(), answers["Q4_0"])
        self.assertEqual(self.generate(self.folder, "--weights", "bf16").stdout.split()[:3], answers["F32"][:3])

    def test_what_cannot_run_is_named(self):
        self.assertIn("--weights takes q8, q4 or bf16", self.generate(self.folder, "--weights", "q5").stderr)
        self.assertIn("holds MXFP4, which cannot be loaded", self.generate(self.as_gguf("MXFP4")).stderr)
        self.weights["blk.0.attn_q.bias"] = np.zeros(64)
        self.assertIn("it holds blk.0.attn_q.bias", self.generate(self.as_gguf("F32")).stderr)

    def test_the_tokenizer_of_a_file(self):
        steps = tokenizers.pre_tokenizers
        original = tokenizers.Tokenizer(tokenizers.models.BPE())
        original.pre_tokenizer = steps.Sequence([steps.Digits(True), steps.ByteLevel(add_prefix_space=False)])
        trainer = tokenizers.trainers.BpeTrainer(
            special_tokens=["<end>"], initial_alphabet=steps.ByteLevel.alphabet(), show_progress=False
        )
        original.train_from_iterator(["the cat's 12 hats  and 12 thé"] * 3, trainer)
        original.save(str(self.folder / "tokenizer.json"))
        (self.folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": "<end>", "chat_template": "hi"}))
        (built := self.folder / "built").mkdir()
        write_tokenizer(self.as_gguf("F32"), built)
        text = "that thé<end> 121  cats' hat"
        tokenizer = tokenizers.Tokenizer.from_file(str(built / "tokenizer.json"))
        self.assertEqual(tokenizer.encode(text).ids, original.encode(text).ids)
        self.assertEqual(json.loads((built / "tokenizer_config.json").read_text())["chat_template"], "hi")

        writer = gguf.GGUFWriter(self.folder / "other.gguf", "llama")
        writer.add_tokenizer_model("llama")
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.close()
        with self.assertRaisesRegex(ValueError, "pass --tokenizer"):
            write_tokenizer(self.folder / "other.gguf", built)


if __name__ == "__main__":
    unittest.main()

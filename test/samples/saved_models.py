"""Checks the model samples on small random folders that transformers and sentence-transformers write, against their
own answers: saved_models.py PROGRAMS_FOLDER."""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

os.environ |= {"HF_HUB_OFFLINE": "1", "TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
try:
    import numpy as np
    import tokenizers
    import torch
    import transformers
    from PIL import Image
    from safetensors.torch import load_file, save_file
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules
except ImportError as missing:
    print(f"Skipped: {missing}. `.ci/steps/samples saved_models` installs what this test needs, and runs it.")
    sys.exit(77)

PROGRAMS = Path(sys.argv.pop(1)).resolve()
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "samples/models"))
sys.dont_write_bytecode = True
import inputs  # noqa: E402
import run  # noqa: E402

torch.set_num_threads(1)
WORDS = "a cat sleeps the kitten is napping taxes are due query : The Cat user assistant system".split()


def randomised(model, spread):
    """New models have biases of 0 and gains of 1, which would hide a mistake."""
    torch.manual_seed(0)
    for name, values in model.state_dict().items():
        if values.is_floating_point():
            is_gain = "running_var" in name or (values.dim() == 1 and name.endswith("weight"))
            values.uniform_(0.5, 1.5) if is_gain else values.normal_(0, spread)
    return model.eval()


class InFolder(unittest.TestCase):
    def setUp(self):
        work = tempfile.TemporaryDirectory()
        self.addCleanup(work.cleanup)
        self.work = Path(work.name)

    def new_folder(self):
        self.folder = Path(tempfile.mkdtemp(dir=self.work))
        return self.folder

    def edit(self, name, without=(), **changes):
        path = self.folder / name
        settings = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps({key: value for key, value in settings.items() if key not in without} | changes))

    def program(self, name, values, *more):
        np.save(self.work / "input.npy", values)
        command = [PROGRAMS / name, self.folder, self.work / "input.npy", *more]
        return subprocess.run(command, capture_output=True, text=True)

    def script(self, *arguments):
        """What run.py prints, and the array that it last gave to a program."""
        command = ["run.py", "--programs", PROGRAMS, *arguments, "--model", self.folder]
        with (
            mock.patch.object(sys, "argv", list(map(str, command))),
            mock.patch.object(np, "save", wraps=np.save) as save,
            contextlib.redirect_stdout(io.StringIO()) as printed,
        ):
            try:
                run.main()
            except SystemExit as stop:
                raise AssertionError(f"run.py stopped: {stop}") from None
        return printed.getvalue(), save.call_args.args[1]

    def assert_refused(self, file, setting, value):
        path = self.folder / file
        before = path.read_text()
        self.edit(file, **{setting: value})
        done = self.try_program()
        path.write_text(before)
        with self.subTest(setting):
            self.assertEqual(done.returncode, 1)
            self.assertIn(setting, done.stderr)


class Llama(InFolder):
    PROMPT = [3, 14, 15, 9, 26, 5, 35, 8, 9, 7, 9, 32, 38, 4, 6, 26]
    LINEAR = {"rope_type": "linear", "factor": 4.0}
    LLAMA3 = {
        "rope_type": "llama3",
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 32,
    }

    def save(self, dtype=torch.bfloat16, shard="1GB", **settings):
        sizes = {"vocab_size": 64, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
        sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "eos_token_id": None}
        model = randomised(transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes | settings)), 0.3)
        model.to(dtype).save_pretrained(self.new_folder(), max_shard_size=shard)

    def theirs(self, prompt=PROMPT):
        model = transformers.AutoModelForCausalLM.from_pretrained(self.folder, dtype=torch.float32)
        tokens = torch.tensor([prompt])
        new = model.generate(tokens, attention_mask=torch.ones_like(tokens), max_new_tokens=16, do_sample=False)
        ends = np.atleast_1d(model.generation_config.eos_token_id)
        return [token for token in new[0, len(prompt) :].tolist() if token not in ends]

    def try_program(self):
        return self.program("generate", self.PROMPT, "16")

    def check(self):
        done, expected = self.try_program(), self.theirs()
        self.assertEqual(list(map(int, done.stdout.split())), expected, done.stderr)
        self.assertEqual(done.returncode, 0)
        return expected

    def test_types_of_weights_and_shards(self):
        for dtype in [torch.bfloat16, torch.float16, torch.float32, torch.float64]:
            with self.subTest(dtype):
                self.save(dtype, shard="10KB")
                self.assertTrue((self.folder / "model.safetensors.index.json").exists())
                self.assertGreater(len(set(self.check())), 4)

    def test_rope_under_either_key_or_both(self):
        answers = set()
        for rope in [{"rope_type": "default"}, self.LINEAR, self.LLAMA3]:
            with self.subTest(rope):
                self.save(rope_parameters=rope | {"rope_theta": 100.0})
                answers.add(tuple(self.check()))
            with self.subTest(rope, keys="both"):
                self.edit("config.json", rope_theta=5000.0)
                self.check()
                self.edit("config.json", rope_scaling={"type": "linear", "factor": 2.0})
                self.check()
            with self.subTest(rope, keys="older"):
                self.edit("config.json", ["rope_parameters"], rope_theta=100.0, rope_scaling=rope)
                self.check()
        self.assertEqual(len(answers), 3)

    def test_shapes(self):
        for settings in [{"head_dim": 16}, {"head_dim": 4}, {"tie_word_embeddings": True}, {"rms_norm_eps": 0.5}]:
            with self.subTest(settings):
                self.save(**settings)
                self.edit("config.json", rope_theta=10000.0)
                self.check()

    def test_older_folders_leave_settings_out(self):
        self.save(num_key_value_heads=4)
        self.edit("config.json", ["rope_parameters", "num_key_value_heads", "head_dim", "rms_norm_eps"])
        self.check()

    def test_where_generation_ends(self):
        self.save()
        tokens = self.theirs()
        early, late = list(dict.fromkeys(tokens))[2:5:2]
        self.edit("config.json", eos_token_id=early, rope_theta=10000.0)
        for end in [late, [63, late], None]:
            with self.subTest(end):
                self.edit("generation_config.json", eos_token_id=end)
                self.assertEqual(self.check(), tokens[: tokens.index(late)] if end else tokens)
        (self.folder / "generation_config.json").unlink()
        self.edit("config.json", eos_token_id=[late, early])
        self.assertEqual(self.check(), tokens[: tokens.index(early)])

    def test_repetition_penalty(self):
        self.save()
        self.edit("generation_config.json", do_sample=True, temperature=0.6)
        plain = self.check()
        self.assertIn("do_sample", self.try_program().stderr)
        self.edit("generation_config.json", repetition_penalty=1.7)
        self.assertNotEqual(self.check(), plain)

    def test_other_settings_are_refused_by_name(self):
        self.save(tie_word_embeddings=True)
        for setting, value in {
            "rope_parameters": {"rope_type": "yarn", "factor": 2.0},
            "rope_scaling": {"type": "dynamic", "factor": 2.0},
            "partial_rotary_factor": 0.5,
            "attention_bias": True,
            "mlp_bias": True,
            "hidden_act": "gelu",
            "tie_word_embeddings": False,
            "sliding_window": 8,
            "quantization_config": {"quant_method": "fp8"},
        }.items():
            self.assert_refused("config.json", setting, value)
        for setting, value in {"num_beams": 2, "no_repeat_ngram_size": 2, "suppress_tokens": [5]}.items():
            self.assert_refused("generation_config.json", setting, value)

    def test_chat_templates(self):
        self.save()
        words = ["<unk>", "<s>", "</s>", "\n", " ", *WORDS]
        words += [f"w{i}" for i in range(64 - len(words))]
        inner = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: i for i, word in enumerate(words)}, "<unk>"))
        inner.pre_tokenizer = tokenizers.pre_tokenizers.Split(tokenizers.Regex(r"\s"), "isolated")
        inner.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=inner, bos_token="<s>", eos_token="</s>")
        tokenizer.save_pretrained(self.folder)
        self.edit("config.json", rope_theta=10000.0, eos_token_id=2)
        self.assertEqual(self.script("generate", "--raw", "a cat")[1].tolist(), tokenizer.encode("a cat"))
        with self.assertRaisesRegex(AssertionError, "no chat_template; pass --raw"):
            self.script("generate", "a cat")

        tokenizer.chat_template = (
            "{{ bos_token }}{% for m in messages %}\n  {% if tools is not none %}{% break %}{% endif %}\n"
            "{{ m.role }} {% generation %}{{ m.content | trim }}{% endgeneration %}{{ eos_token }}\n{% endfor %}\n"
            "{% if add_generation_prompt %}assistant :{% endif %}"
        )
        for in_own_file, system in [(True, []), (False, ["--system", "taxes"])]:
            (self.folder / "chat_template.jinja").unlink(missing_ok=True)
            tokenizer.save_pretrained(self.folder)
            if not in_own_file:
                (self.folder / "chat_template.jinja").unlink()
                self.edit(
                    "tokenizer_config.json", chat_template=[{"name": "default", "template": tokenizer.chat_template}]
                )
            messages = [{"role": "system", "content": "taxes"}] if system else []
            messages.append({"role": "user", "content": " a cat"})
            expected = transformers.AutoTokenizer.from_pretrained(self.folder).apply_chat_template(
                messages, add_generation_prompt=True, return_dict=False
            )
            printed, prompt = self.script("generate", "--tokens", 16, *system, " a cat")
            self.assertEqual(prompt.tolist(), expected)
            self.assertEqual(printed, tokenizer.decode(self.theirs(expected), skip_special_tokens=True) + "\n")


class Sentences(InFolder):
    TEXTS = ["The Cat sleeps", "the kitten is napping a cat sleeps taxes are due", "taxes"]

    def save_bert(self, kind=transformers.BertModel, dtype=torch.float32, shard="1GB"):
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
        sizes = {"hidden_size": 24, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 3}
        config = transformers.BertConfig(vocab_size=len(words), max_position_embeddings=20, **sizes)
        randomised(kind(config), 0.3).to(dtype).save_pretrained(self.new_folder(), max_shard_size=shard)
        vocabulary = {word: i for i, word in enumerate(words)}
        transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(self.folder)

    def save(self, *more, mode="mean", longest=None, **settings):
        self.save_bert()
        parts = [modules.Transformer(str(self.folder), max_seq_length=longest), modules.Pooling(24, mode), *more]
        model = SentenceTransformer(modules=parts, device="cpu", **settings)
        model.save(str(self.new_folder()), create_model_card=False)

    def try_program(self):
        return self.program("embed", [[2, 5, 6, 7, 8, 3]], self.work / "out.npy")

    def check(self, *options, **their_options):
        printed, _ = self.script("embed", "--save", self.work / "out.npy", *options, *self.TEXTS)
        model = SentenceTransformer(str(self.folder), device="cpu", model_kwargs={"dtype": torch.float32})
        expected = model.encode(self.TEXTS, **their_options)
        np.testing.assert_allclose(np.load(self.work / "out.npy"), expected, atol=2e-5)
        cosines = [line.split()[:3] for line in printed.splitlines()[1:]]
        np.testing.assert_allclose(np.array(cosines, float), model.similarity(expected, expected), atol=0.006)

    def test_plain_folders_with_a_head_half_weights_or_shards(self):
        for kind, dtype, shard in [
            (transformers.BertForMaskedLM, torch.float32, "1GB"),
            (transformers.BertModel, torch.float16, "1GB"),
            (transformers.BertModel, torch.bfloat16, "5KB"),
        ]:
            with self.subTest(kind=kind, dtype=dtype):
                self.save_bert(kind, dtype, shard)
                self.check(normalize_embeddings=True)

    def test_tensorflows_names(self):
        self.save_bert(transformers.BertForMaskedLM)
        path = self.folder / "model.safetensors"
        arrays = {
            name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): values
            for name, values in load_file(path).items()
        }
        save_file(arrays, self.work / "renamed", {"format": "pt"})
        (self.work / "renamed").replace(path)
        self.check(normalize_embeddings=True)

    def test_pooling_in_both_spellings(self):
        flags = {"cls": "cls_token", "max": "max_tokens", "mean": "mean_tokens", "lasttoken": "lasttoken"}
        flags |= {"mean_sqrt_len_tokens": "mean_sqrt_len_tokens", "weightedmean": "weightedmean_tokens"}
        for mode, flag in flags.items():
            with self.subTest(mode):
                self.save(mode=mode)
                self.check()
                self.edit("1_Pooling/config.json", ["pooling_mode"], **{f"pooling_mode_{flag}": True})
                self.check()

    def test_dense_and_normalize_modules_in_order(self):
        plain = modules.Dense(10, 7, bias=False, activation_function=torch.nn.Identity())
        self.save(modules.Dense(24, 10), modules.Normalize(), plain, mode="cls")
        self.check()

    def test_max_seq_length(self):
        self.save(longest=5)
        self.check()
        self.assertIn("max_seq_length is 5", self.try_program().stderr)
        self.assertEqual(self.program("embed", [[2, 5, 3, -1, -1, -1]], self.work / "out.npy").returncode, 0)
        self.edit("sentence_bert_config.json", max_seq_length=7)
        self.edit("tokenizer_config.json", truncation_side="left")
        self.check()

    def test_lower_case(self):
        for file in ["sentence_bert_config.json", "tokenizer_config.json"]:
            with self.subTest(file):
                self.save(modules.Normalize())
                self.edit(file, do_lower_case=True)
                self.check()

    def test_prompts(self):
        self.save(modules.Normalize(), prompts={"query": "query : ", "other": "user "}, default_prompt_name="query")
        self.check()
        self.check("--prompt", "other", prompt_name="other")
        with self.assertRaisesRegex(AssertionError, "no prompt named third"):
            self.script("embed", "--prompt", "third", "a")

    def test_other_settings_are_refused_by_name(self):
        self.save(modules.Dense(24, 24))
        for refused in [
            ("config.json", "is_decoder", True),
            ("config.json", "position_embedding_type", "relative_key"),
            ("1_Pooling/config.json", "pooling_mode", ["cls", "mean"]),
            ("1_Pooling/config.json", "include_prompt", False),
            ("2_Dense/config.json", "activation_function", "torch.nn.modules.activation.ReLU"),
            ("2_Dense/config.json", "use_residual", True),
            ("config_sentence_transformers.json", "truncate_dim", 8),
            ("sentence_bert_config.json", "transformer_task", "fill-mask"),
        ]:
            self.assert_refused(*refused)
        self.save(modules.LayerNorm(24))
        self.assertIn("LayerNorm", self.try_program().stderr)


class Tokens(InFolder):
    def check(self, tokenizer, texts, *settings):
        for own in settings:
            tokenizer.save(str(self.new_folder() / "tokenizer.json"))
            self.edit("tokenizer_config.json", **own)
            theirs, ours = transformers.AutoTokenizer.from_pretrained(self.folder), inputs.tokenizer_in(self.folder)
            for text in texts:
                with self.subTest(text, **own):
                    expected = theirs(text, add_special_tokens=False).input_ids
                    self.assertEqual(ours.encode(text, add_special_tokens=False).ids, expected)

    @staticmethod
    def pairs(space, special, **options):
        words = [*special, space, "a", "b", space + "a", space + "b"]
        merges = [(space, "a"), (space, "b")]
        tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({w: i for i, w in enumerate(words)}, merges, **options))
        tokenizer.add_special_tokens(special)
        return tokenizer

    def test_llamas_spaces(self):
        tokenizer, steps = self.pairs("▁", ["<unk>", "<s>", "</s>"], byte_fallback=True), tokenizers.normalizers
        tokenizer.normalizer = steps.Sequence([steps.Prepend("▁"), steps.Replace(" ", "▁")])
        changes = [{}, {"legacy": False}, {"legacy": True}, {"add_prefix_space": False}]
        settings = [{"tokenizer_class": "LlamaTokenizer"} | own for own in changes]
        self.check(tokenizer, ["a</s>b a", "<s>a b", " a b"], *settings)

    def test_gpt2s_first_space(self):
        tokenizer = self.pairs("Ġ", ["<|endoftext|>"])
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        self.check(tokenizer, ["a b"], {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True})

    def test_berts_case_and_added_tokens(self):
        words = "[PAD] [UNK] [CLS] [SEP] [MASK] cat Cat a".split()
        tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece({word: i for i, word in enumerate(words)}))
        tokenizer.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=False)
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        bert, added = {"tokenizer_class": "BertTokenizer"}, {"8": {"content": "[Q]", "special": True}}
        self.check(tokenizer, ["[Q] a Cat"], bert, bert | {"do_lower_case": False, "added_tokens_decoder": added})


class Images(InFolder):
    def save(self, dtype=torch.float32, shard="1GB", **settings):
        config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8, 16], depths=[2, 1], num_labels=2)
        model = randomised(transformers.ResNetForImageClassification(config), 0.2)
        model.to(dtype).save_pretrained(self.new_folder(), max_shard_size=shard)
        transformers.ConvNextImageProcessorPil(**settings).save_pretrained(self.folder)

    def try_program(self):
        self.pixels = np.random.default_rng(0).standard_normal((2, 3, 30, 25), np.float32)
        return self.program("classify", self.pixels, self.work / "scores.npy")

    def test_types_of_weights_and_shards(self):
        for dtype in [torch.float32, torch.float16, torch.bfloat16]:
            with self.subTest(dtype):
                self.save(dtype, shard="2KB")
                done = self.try_program()
                self.assertEqual(done.returncode, 0, done.stderr)
                model = transformers.ResNetForImageClassification.from_pretrained(self.folder, dtype=torch.float32)
                expected = model(torch.tensor(self.pixels)).logits.detach().numpy()
                np.testing.assert_allclose(np.load(self.work / "scores.npy"), expected, atol=1e-4)
                self.assertEqual(done.stdout.split()[1], model.config.id2label[expected[0].argmax()])

    def test_the_preprocessors_settings(self):
        image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (53, 80, 3), np.uint8))
        image.save(self.work / "image.png")
        small = {"size": {"shortest_edge": 32}}
        for settings in [
            small,
            small | {"crop_pct": 0.6, "resample": 2, "image_mean": [0.1, 0.2, 0.3], "image_std": [0.3, 0.2, 0.4]},
            small | {"do_normalize": False, "rescale_factor": 0.01},
            {"do_resize": False, "do_rescale": False},
            {"size": {"shortest_edge": 384}},
        ]:
            with self.subTest(settings):
                self.save(**settings)
                expected = transformers.ConvNextImageProcessorPil.from_pretrained(self.folder)(image).pixel_values
                pixels = self.script("classify", self.work / "image.png")[1]
                np.testing.assert_allclose(pixels, np.array(expected), atol=1e-5)

    def test_other_settings_are_refused_by_name(self):
        self.save()
        self.assert_refused("config.json", "downsample_in_bottleneck", True)
        self.assert_refused("config.json", "problem_type", "multi_label_classification")
        Image.new("RGB", (8, 8)).save(self.work / "image.png")
        for setting, value in {"image_processor_type": "ViTImageProcessor", "do_center_crop": True}.items():
            self.edit("preprocessor_config.json", **{setting: value})
            with self.assertRaisesRegex(AssertionError, setting):
                self.script("classify", self.work / "image.png")


class FineTuning(InFolder):
    def save(self, kind=transformers.GPT2LMHeadModel):
        config = transformers.GPT2Config(vocab_size=40, n_positions=12, n_embd=16, n_layer=2, n_head=2, n_inner=24)
        randomised(kind(config), 0.3).save_pretrained(self.new_folder())
        vocabulary = {word: number for number, word in enumerate(["?", *WORDS])}
        tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "?"))
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Split(" ", "removed")
        tokenizer.save(str(self.folder / "tokenizer.json"))

    def try_program(self, batches=(((1, 2),),)):
        return self.program("finetune", np.array(batches), self.work / "adapters.safetensors")

    def test_it_follows_pytorch(self):
        batches = np.random.default_rng(0).integers(0, 40, (2, 3, 9))[[0, 1] * 5]
        for kind in (transformers.GPT2LMHeadModel, transformers.GPT2Model):
            self.save(kind)
            self.assertEqual(self.try_program(batches[:0]).returncode, 0)
            adapters = load_file(self.work / "adapters.safetensors")
            expected = lora_losses(self.folder, adapters, batches)
            losses = [float(line.split()[-1]) for line in self.try_program(batches).stdout.splitlines()]
            np.testing.assert_allclose(losses, expected, atol=1e-4)
            self.assertLess(losses[-2], losses[0] - 0.01)
            for name, values in load_file(self.work / "adapters.safetensors").items():
                np.testing.assert_allclose(values, adapters[name].detach(), atol=1e-4)

    def test_text_from_windows_is_the_same_and_bad_input_is_named(self):
        self.save()
        text, file = "a cat sleeps\n the kitten is napping\n " * 4, self.work / "text.txt"

        def batches_of(data, length=8):
            file.write_bytes(data)
            return self.script("finetune", file, "--steps", 2, "--length", length, "--save", self.work / "new")[1]

        windows = text.replace("\n", "\r\n").encode("utf-8-sig")
        np.testing.assert_array_equal(batches_of(windows, 12), batches_of(text.encode(), 12))
        self.assertTrue((self.work / "new/adapter_model.safetensors").is_file())
        with self.assertRaisesRegex(AssertionError, "not UTF-8"):
            batches_of(text.encode("utf-16"))
        with self.assertRaisesRegex(AssertionError, "needs more than --length"):
            batches_of(b"a cat")
        self.assertIn("n_positions", self.try_program(np.ones((1, 1, 14), int)).stderr)
        self.assert_refused("config.json", "activation_function", "relu")
        self.assert_refused("config.json", "scale_attn_by_inverse_layer_idx", True)


def lora_losses(folder, adapters, batches):
    """Trains these adapters in place, with no dropout."""
    model = transformers.GPT2LMHeadModel.from_pretrained(folder).eval().requires_grad_(False)
    for number, block in enumerate(model.transformer.h):
        name = f"base_model.model.transformer.h.{number}.attn.c_attn"
        a, b = (adapters[f"{name}.lora_{part}.weight"].requires_grad_() for part in "AB")
        block.attn.c_attn.register_forward_hook(lambda _, x, y, a=a, b=b: y + x[0] @ a.T @ b.T)
    optimizer, losses = torch.optim.AdamW(adapters.values(), lr=1e-3), []
    for tokens in torch.tensor(batches):
        loss = torch.nn.functional.cross_entropy(model(tokens[:, :-1]).logits.flatten(0, 1), tokens[:, 1:].flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return losses


if __name__ == "__main__":
    unittest.main()

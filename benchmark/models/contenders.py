"""The rows of the benchmark of models and products, and who runs each."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import onnxruntime
import torch
import transformers

from turns import OURS, Array, Peer, Row, Server

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RESNET = "microsoft/resnet-50"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
TORCH, ORT = "PyTorch", "ONNX Runtime"


def pooled(states: Any) -> torch.Tensor:
    return torch.nn.functional.normalize(torch.as_tensor(states).mean(1))


class Rows:
    def __init__(self, program: Path, work: Path, threads: int) -> None:
        self.program, self.work, self.threads = program, work, threads
        self.random = np.random.default_rng(0)

    def folder(self, model: str) -> Path:
        return Path(
            [huggingface_hub.hf_hub_download(model, name) for name in ["model.safetensors", "config.json"]][0]
        ).parent

    def saved(self, name: str, values: Array) -> Path:
        np.save(self.work / name, values)
        return self.work / f"{name}.npy"

    def ours(self, *arguments: object) -> Server:
        return Server(self.program, *arguments, result=self.work / "result.npy")

    def session(self, path: Path | str) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        return onnxruntime.InferenceSession(path, options)

    def minilm(self) -> Iterator[Row]:
        folder = self.folder(MINILM)
        model = transformers.AutoModel.from_pretrained(folder).eval()
        session = self.session(huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))

        def in_torch(tokens: torch.Tensor) -> torch.Tensor:
            return pooled(model(tokens).last_hidden_state)

        def in_onnx(feed: dict[str, Array]) -> Array:
            total = session.run(None, feed)[0].sum(1)
            return np.asarray(total / np.linalg.norm(total, axis=1, keepdims=True))

        for shape in [(8, 128), (1, 16)]:
            tokens = self.random.integers(1000, 30000, shape)
            feed = {
                "input_ids": tokens,
                "attention_mask": np.ones_like(tokens),
                "token_type_ids": np.zeros_like(tokens),
            }
            peers = {TORCH: Peer(partial(in_torch, torch.tensor(tokens))), ORT: Peer(partial(in_onnx, feed))}
            yield Row(
                f"MiniLM, {shape[0]}×{shape[1]} tokens",
                {OURS: self.ours("embed", folder, self.saved("x", tokens)), **peers},
                {ORT: 1.15},
            )

    def resnet(self) -> Iterator[Row]:
        folder = self.folder(RESNET)
        model = transformers.AutoModelForImageClassification.from_pretrained(folder).eval()

        def in_torch(images: torch.Tensor) -> torch.Tensor:
            logits: torch.Tensor = model(images).logits
            return logits

        def in_onnx(session: onnxruntime.InferenceSession, images: Array) -> Any:
            return session.run(None, {"x": images})[0]

        for batch in [1, 8]:
            images = self.random.standard_normal((batch, 3, 224, 224), np.float32)
            exported = self.work / "resnet.onnx"
            torch.onnx.export(model, (torch.tensor(images),), exported, input_names=["x"], dynamo=False)
            peers = {
                TORCH: Peer(partial(in_torch, torch.tensor(images))),
                ORT: Peer(partial(in_onnx, self.session(exported), images)),
            }
            yield Row(
                f"ResNet-50, batch {batch}",
                {OURS: self.ours("classify", folder, self.saved("x", images)), **peers},
                {TORCH: 1.4, ORT: 0.9},
            )

    def smollm(self) -> Iterator[Row]:
        folder = self.folder(SMOLLM)
        model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16).eval()
        tokens = self.random.integers(100, 40000, 59)
        prompt, last = torch.tensor(tokens[None, :-1]), torch.tensor(tokens[None, -1:])
        # PyTorch rounds every step to bfloat16, and the sample only reads its weights so.
        tolerance = 0.1

        reader = Peer(lambda: model(prompt, logits_to_keep=1).logits[0, 0].float())
        yield Row(
            "SmolLM2, a prompt of 58 tokens",
            {OURS: self.ours("prompt", folder, self.saved("x", tokens[:-1])), TORCH: reader},
            {TORCH: 1.5},
            tolerance,
        )

        cache = model(prompt).past_key_values

        def decode() -> torch.Tensor:
            scores: torch.Tensor = model(last, past_key_values=cache).logits[0, 0].float()
            cache.crop(-1)
            return scores

        limit = Server(self.program, "bandwidth", (folder / "model.safetensors").stat().st_size)
        yield Row(
            "SmolLM2, the next token",
            {
                OURS: self.ours("decode", folder, self.saved("x", tokens)),
                TORCH: Peer(decode),
                "reading its weights": limit,
            },
            {"reading its weights": 0.6},
            tolerance,
        )

    def products(self) -> Iterator[Row]:
        def operands(*shapes: tuple[int, ...]) -> tuple[list[Path], Peer]:
            a, b = (self.random.standard_normal(shape, np.float32) for shape in shapes)
            p, q = torch.tensor(a), torch.tensor(b)
            return [self.saved("a", a), self.saved("b", b)], Peer(partial(torch.matmul, p, q, out=p @ q))

        for m, k, n in [(1024, 384, 1536), (1024, 1536, 384), (2048, 2048, 2048)]:
            files, peer = operands((m, k), (k, n))
            limit = Server(self.program, "peak", m * k * n)
            yield Row(
                f"`matmul`, {m}×{k}×{n}",
                {OURS: self.ours("product", *files), TORCH: peer, "the peak": limit},
                {"the peak": 0.85},
            )
        files, peer = operands((10**6, 4, 4), (10**6, 4, 4))
        yield Row(
            "`matmul`, 10^6 of 4×4",
            {OURS: self.ours("batched", *files), TORCH: peer, "a TBB loop": self.ours("loop", *files)},
            {"a TBB loop": 1},
        )

"""The published models in PyTorch, ONNX Runtime, OpenVINO and llama.cpp."""

import logging
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub
import llama_cpp
import nncf
import numpy as np
import onnxruntime
import openvino
import safetensors.torch
import torch
import transformers
from onnxruntime import quantization
from onnxruntime.transformers.optimizer import optimize_model

from models.to_gguf import write_gguf

Array = np.typing.NDArray[Any]
Call = Callable[[], Any]
THREADS = len(os.sched_getaffinity(0))

torch.set_grad_enabled(False)
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
warnings.simplefilter("ignore")
logging.disable(logging.WARNING)


def is_text(x: Array) -> bool:
    return x.dtype.kind == "i"


def finished(output: Array, x: Array) -> Array:
    """A sentence's vector is the mean of its tokens', with a length of 1."""
    if not is_text(x):
        return output
    total = output.sum(1)
    return np.asarray(total / np.linalg.norm(total, axis=1, keepdims=True))


def loaded(name: str, x: Array) -> Any:
    kind = transformers.AutoModel if is_text(x) else transformers.AutoModelForImageClassification
    return kind.from_pretrained(name).eval()


def exported(name: str, x: Array) -> tuple[str, dict[str, Array]]:
    """An ONNX file, and its inputs."""
    if is_text(x):
        path = huggingface_hub.hf_hub_download("Xenova/" + name.split("/")[1], "onnx/model.onnx")
        return path, {"input_ids": x, "attention_mask": np.ones_like(x), "token_type_ids": np.zeros_like(x)}
    torch.onnx.export(loaded(name, x), (torch.tensor(x),), "model.onnx", input_names=["x"], dynamo=False)
    return "model.onnx", {"x": x}


def in_torch(name: str, x: Array) -> Call:
    model, given = loaded(name, x), torch.tensor(x)
    return lambda: finished(model(given)[0].numpy(), x)


class Samples(quantization.CalibrationDataReader):
    def __init__(self, feed: dict[str, Array]) -> None:
        self.left = [feed]

    def get_next(self) -> dict[str, Array] | None:
        return self.left.pop() if self.left else None


def in_onnx_runtime(name: str, precision: str, x: Array) -> Call:
    """In int8 as its manual advises: with scales found at run time for text, and calibrated for images."""
    path, feed = exported(name, x)
    if is_text(x):
        optimize_model(path).save_model_to_file(path := "optimized.onnx")
    if precision == "int8" and is_text(x):
        quantization.quantize_dynamic(
            path, path := "int8.onnx", per_channel=True, extra_options={"DefaultTensorType": 1}
        )
    elif precision == "int8":
        quantization.quant_pre_process(path, "prepared.onnx", skip_symbolic_shape=True)
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            "prepared.onnx", path := "int8.onnx", Samples(feed), per_channel=True, activation_type=unsigned
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(path, options)
    return lambda: finished(session.run(None, feed)[0], x)


def in_openvino(name: str, precision: str, x: Array) -> Call:
    """Unless `precision` is f32, it computes in bfloat16 where the processor can."""
    path, feed = exported(name, x)
    core = openvino.Core()
    model = core.read_model(path)
    model.reshape({key: list(value.shape) for key, value in feed.items()})
    if precision == "int8":
        kind = nncf.ModelType.TRANSFORMER if is_text(x) else None
        model = nncf.quantize(model, nncf.Dataset([feed]), model_type=kind, subset_size=1)
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": THREADS, "ENABLE_HYPER_THREADING": True}
    exact = {"INFERENCE_PRECISION_HINT": "f32"} if precision == "f32" else {}
    request = core.compile_model(model, "CPU", settings | exact).create_infer_request()
    return lambda: finished(request.infer(feed, share_inputs=True, share_outputs=True)[0], x)


def prose(name: str) -> Call:
    """The tokens of some pages of the manual, without their tables and code."""
    docs = Path(__file__).resolve().parents[2] / "docs"
    pages = [(docs / page).read_text(encoding="utf-8") for page in ("tutorial.md", "gradients.md", "architecture.md")]
    lines = [line for page in pages for part in page.split("```")[::2] for line in part.splitlines() if line[:1] != "|"]
    return lambda: np.array(transformers.AutoTokenizer.from_pretrained(name).encode(" ".join(filter(None, lines))))


class Reader:
    """A call reads `rest` after `first`. The answer is the scores after that, and after each further token."""

    def __init__(self, read: Callable[[Array, int], Any], first: Array, rest: Array, further: Array) -> None:
        self.read, self.start, self.rest, self.further = read, len(first), rest, further
        if len(first):
            read(first, 0)

    def __call__(self) -> Any:
        return self.read(self.rest, self.start)

    def answer(self) -> Array:
        end = self.start + len(self.rest)
        return np.array([self(), *(self.read(token[None], end + i) for i, token in enumerate(self.further))])


def llama(name: str, precision: str, first: Array, rest: Array, further: Array) -> Call:
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=getattr(torch, precision)).eval()
    cache = transformers.DynamicCache()

    def read(tokens: Array, start: int) -> Any:
        if (surplus := cache.get_seq_length() - start) > 0:
            cache.crop(-surplus)
        return model(torch.tensor(tokens[None]), past_key_values=cache, logits_to_keep=1).logits[0, 0].float().numpy()

    return Reader(read, first, rest, further)


def in_llama_cpp(name: str, kind: str, first: Array, rest: Array, further: Array) -> Call:
    if not (path := Path(f"{kind}.gguf")).exists():
        folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
        weights = safetensors.torch.load_file(folder / "model.safetensors")
        write_gguf(folder, {key: value.float().numpy() for key, value in weights.items()}, kind, path)
    places = len(first) + len(rest) + len(further)
    model = llama_cpp.Llama(
        str(path), n_ctx=max(places, 512), n_threads=THREADS, n_threads_batch=THREADS, flash_attn=True, verbose=False
    )

    def read(tokens: Array, start: int) -> Any:
        model.n_tokens = start
        model.eval(tokens.tolist())
        return np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(model.ctx, -1), (model.n_vocab(),)).copy()

    return Reader(read, first, rest, further)


def product(a: Array, b: Array) -> Call:
    p, q = torch.tensor(a), torch.tensor(b)
    result = p @ q
    return lambda: torch.matmul(p, q, out=result)

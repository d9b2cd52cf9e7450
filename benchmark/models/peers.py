"""The published models in PyTorch, ONNX Runtime and OpenVINO, all in `float`."""

import os
import warnings
from collections.abc import Callable
from typing import Any

import huggingface_hub
import numpy as np
import onnxruntime
import openvino
import torch
import transformers
from onnxruntime.transformers.optimizer import optimize_model

Array = np.typing.NDArray[Any]
Call = Callable[[], Any]
THREADS = len(os.sched_getaffinity(0))

torch.set_grad_enabled(False)
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
warnings.simplefilter("ignore")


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


def in_onnx_runtime(name: str, x: Array) -> Call:
    path, feed = exported(name, x)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(
        optimize_model(path).model.SerializeToString() if is_text(x) else path, options
    )
    return lambda: finished(session.run(None, feed)[0], x)


def in_openvino(name: str, x: Array) -> Call:
    path, feed = exported(name, x)
    core = openvino.Core()
    model = core.read_model(path)
    model.reshape({key: list(value.shape) for key, value in feed.items()})
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": THREADS}
    request = core.compile_model(model, "CPU", settings | {"ENABLE_HYPER_THREADING": True}).create_infer_request()
    return lambda: finished(request.infer(feed, share_inputs=True, share_outputs=True)[0], x)


def llama(name: str, precision: str, first: Array, rest: Array) -> Call:
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=getattr(torch, precision)).eval()
    cache = model(torch.tensor(first[None])).past_key_values if len(first) else None
    fresh = torch.tensor(rest[None])

    def read() -> Any:
        scores = model(fresh, past_key_values=cache, logits_to_keep=1).logits[0, 0].float()
        if cache is not None:
            cache.crop(-len(rest))
        return scores

    return read


def product(a: Array, b: Array) -> Call:
    p, q = torch.tensor(a), torch.tensor(b)
    result = p @ q
    return lambda: torch.matmul(p, q, out=result)

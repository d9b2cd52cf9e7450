"""Finds a model's folder, fetching it if need be, and reads its settings."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.errors import HFValidationError, HTTPError  # type: ignore[attr-defined, unused-ignore]

WEIGHTS, INDEX = "model.safetensors", "model.safetensors.index.json"


class FetchError(Exception):
    """The model may be sound, but it cannot be had now."""


def read_json(path: Path) -> Any:
    """A file that is not there has no settings."""
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as cause:
        raise ValueError(f"{path} is not JSON: {cause}") from cause


def require(folder: Path, name: str, needed: dict[str, Any]) -> None:
    """Refuses a file that gives one of these settings another value."""
    settings = read_json(folder / name)
    for key, value in needed.items():
        if settings.get(key) not in (None, value):
            given, supported = json.dumps(settings[key]), json.dumps(value)
            raise ValueError(f"{folder / name}: {key} is {given}, but this program runs {supported} only")


def explain(model: str, error: BaseException) -> str:
    """The hub's client blames the connection for a refusal too, and keeps the server's answer as the cause."""
    cause: BaseException | None = error
    while cause is not None and getattr(cause, "response", None) is None:
        cause = cause.__cause__
    response = getattr(cause, "response", None)
    if response is None:
        return f"Hugging Face cannot be reached ({error}); try again, or pass --model a folder"
    answer = f"Hugging Face answers {response.status_code} for {response.url}"
    if response.status_code == 404 and "/resolve/" in str(response.url):
        return f"{answer}; get that file from the model's makers, and pass --model a folder that holds it with the rest"
    if response.status_code in (401, 403, 404):
        return f"{answer}; check the name {model}, and set HF_TOKEN if the model is private or gated"
    return f"{answer}; try again later"


@contextmanager
def asking_for(model: str) -> Iterator[None]:
    try:
        yield
    except HFValidationError as cause:
        raise ValueError(f"{model} is neither a folder nor a name such as owner/model") from cause
    except (OSError, HTTPError) as cause:
        if getattr(cause, "errno", None):  # the disk's fault, not the hub's
            raise
        raise FetchError(f"{model} is not a folder, and cannot be fetched: {explain(model, cause)}") from cause


def fetch(model: str, *weights: str) -> Path:
    """The model's settings, and these files."""
    with asking_for(model):
        return Path(
            huggingface_hub.snapshot_download(
                model, allow_patterns=["*.json", "*.jinja", *weights], ignore_patterns=["onnx/*"]
            )
        )


def find_tokenizer(model: str) -> Path:
    folder = Path(model) if Path(model).is_dir() else fetch(model)
    if not (folder / "tokenizer.json").is_file():
        raise ValueError(f"{model} has no tokenizer.json")
    return folder


def find_model(model: str, companion: str) -> Path:
    """The folder itself, or the one that a model of this name is downloaded to. It has `companion`, and weights."""
    if Path(model).is_file():
        raise ValueError(f"{model} is a file, but this task takes a folder; only generate takes a GGUF file")
    local = Path(model).is_dir()
    folder = Path(model) if local else fetch(model)
    for name in ["config.json", companion]:
        if not (folder / name).is_file():
            raise ValueError(
                f"{model} has no {name}; load the model with transformers, and save it with save_pretrained"
            )
    if not local:
        modules = [f"{module['path']}/{WEIGHTS}" for module in read_json(folder / "modules.json") if module["path"]]
        shards = sorted(set(read_json(folder / INDEX).get("weight_map", {}).values()))
        folder = fetch(model, *(shards or [WEIGHTS]), *modules)
    if not (folder / WEIGHTS).is_file() and not (folder / INDEX).is_file():
        with asking_for(model):
            files = [file.name for file in folder.iterdir()] if local else huggingface_hub.list_repo_files(model)
        pickled = any(name.startswith("pytorch_model") for name in files)
        cause = "has its weights only in pytorch_model.bin, a pickle" if pickled else f"has no {WEIGHTS}"
        raise ValueError(f"{model} {cause}; load it with transformers, and write safetensors with save_pretrained")
    return folder

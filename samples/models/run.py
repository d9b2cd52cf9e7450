"""Runs a published model from text or images. The C++ programs beside this file do all but the tokenising and decoding."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
from PIL import Image, ImageOps
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

MODELS = {
    "embed": "sentence-transformers/all-MiniLM-L6-v2",
    "classify": "microsoft/resnet-50",
    "generate": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
SYSTEM_PROMPT = "You are a helpful assistant."


def find_model(model: str, companion: str) -> Path:
    """The folder itself, or the one that a model of this name is downloaded to."""
    names = ["config.json", companion, "model.safetensors"]
    if Path(model).is_dir():
        for name in names:
            if not Path(model, name).is_file():
                raise ValueError(f"the folder {model} has no {name}")
        return Path(model)
    try:
        return Path([huggingface_hub.hf_hub_download(model, name) for name in names][0]).parent
    except Exception as cause:
        raise ValueError(f"{model} is not a folder, and cannot be fetched with {', '.join(names)}: {cause}") from cause


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as cause:
        raise ValueError(f"{path} is not JSON: {cause}") from cause


def tokenizer_in(folder: Path) -> Tokenizer:
    return Tokenizer.from_str(json.dumps(read_json(folder / "tokenizer.json")))


def embed(args: argparse.Namespace, work: Path) -> None:
    folder = find_model(args.model, "tokenizer.json")
    tokenizer = tokenizer_in(folder)
    tokenizer.no_truncation()
    tokenizer.enable_padding()
    tokens = [np.where(e.attention_mask, e.ids, -1) for e in tokenizer.encode_batch(args.inputs)]
    np.save(work / "tokens.npy", tokens)
    result = args.save or work / "embeddings.npy"
    subprocess.run([args.programs / "embed", folder, work / "tokens.npy", result], check=True)
    vectors = np.load(result)
    print("How alike each sentence is to each, from -1 to 1:")
    for sentence, row in zip(args.inputs, vectors @ vectors.T, strict=True):
        print(*(f"{value:5.2f}" for value in row), "", sentence)


def classify(args: argparse.Namespace, work: Path) -> None:
    folder = find_model(args.model, "preprocessor_config.json")
    settings = read_json(folder / "preprocessor_config.json")
    side = settings["size"]["shortest_edge"] if isinstance(settings["size"], dict) else settings["size"]
    outer = int(side / settings.get("crop_pct", 1))
    margin = (outer - side) // 2
    for name in args.inputs:
        with Image.open(name) as file:
            image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I"):  # 16-bit grey, which a conversion would clip
            image = Image.fromarray(np.asarray(image) / 257)
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
        pixels = np.asarray(ImageOps.fit(image, (outer, outer)))[margin : margin + side, margin : margin + side]
        normalised = (pixels / 255 - settings["image_mean"]) / settings["image_std"]
        np.save(work / "image.npy", normalised.transpose(2, 0, 1)[None].astype(np.float32))
        print(name, flush=True)
        subprocess.run([args.programs / "classify", folder, work / "image.npy"], check=True)


def generate(args: argparse.Namespace, work: Path) -> None:
    folder = find_model(args.model, "tokenizer.json")
    tokenizer = tokenizer_in(folder)
    text = " ".join(args.inputs)
    if not args.raw:
        turns = [("system", SYSTEM_PROMPT), ("user", text)]
        text = "".join(f"<|im_start|>{role}\n{words}<|im_end|>\n" for role, words in turns) + "<|im_start|>assistant\n"
    np.save(work / "prompt.npy", np.array(tokenizer.encode(text).ids, np.int64))
    stream = DecodeStream(skip_special_tokens=True)
    command = [args.programs / "generate", folder, work / "prompt.npy", str(args.tokens)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as program:
        assert program.stdout and program.stderr
        for line in program.stdout:
            print(stream.step(tokenizer, int(line)) or "", end="", flush=True)
        print(flush=True)
        print(program.stderr.read(), end="", file=sys.stderr)
    if program.returncode != 0:
        raise subprocess.CalledProcessError(program.returncode, command)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/run-model", description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    tasks = parser.add_subparsers(required=True)
    for run, inputs, purpose in [
        (embed, "SENTENCE", "compare sentences"),
        (classify, "IMAGE", "name what images show"),
        (generate, "TEXT", "answer a question"),
    ]:
        task = tasks.add_parser(run.__name__, help=purpose)
        task.add_argument("inputs", nargs="+", metavar=inputs)
        task.add_argument(
            "--model", default=MODELS[run.__name__], help="a folder, or a name on Hugging Face (default: %(default)s)"
        )
        task.set_defaults(run=run)
    tasks.choices["embed"].add_argument("--save", type=Path, metavar="FILE.npy", help="also save the embeddings")
    tasks.choices["generate"].add_argument(
        "--tokens", type=int, default=200, help="the most to generate (default: 200)"
    )
    tasks.choices["generate"].add_argument("--raw", action="store_true", help="continue the text, and do not chat")
    args = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as work:
            args.run(args, Path(work))
    except subprocess.CalledProcessError:
        sys.exit(1)
    except KeyError as missing:
        sys.exit(f"run-model: the model's settings lack {missing}")
    except (OSError, ValueError) as error:
        sys.exit(f"run-model: {error}")


if __name__ == "__main__":
    main()

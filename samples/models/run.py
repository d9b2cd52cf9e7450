"""Runs a published model from text, images or sound. The C++ programs beside this file do all but the tokenising and decoding."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from hub import FetchError, find_model, find_tokenizer
from inputs import chat_text, image_pixels, read_text, sentence_tokens, tokenizer_in
from tokenizers.decoders import DecodeStream

MODELS = {
    "embed": "sentence-transformers/all-MiniLM-L6-v2",
    "classify": "microsoft/resnet-50",
    "generate": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "transcribe": "openai/whisper-tiny",
    "finetune": "distilbert/distilgpt2",
}


def format_of(args: argparse.Namespace) -> list[str]:
    return ["--weights", args.weights] if args.weights else []


def embed(args: argparse.Namespace, work: Path) -> None:
    folder = find_model(args.model, "tokenizer.json")
    np.save(work / "tokens.npy", sentence_tokens(folder, args.inputs, args.prompt))
    result = args.save or work / "embeddings.npy"
    subprocess.run([args.programs / "embed", folder, work / "tokens.npy", result, *format_of(args)], check=True)
    vectors = np.load(result)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    print("How alike each sentence is to each, from -1 to 1:")
    for sentence, row in zip(args.inputs, vectors @ vectors.T, strict=True):
        print(*(f"{value:5.2f}" for value in row), "", sentence)


def classify(args: argparse.Namespace, work: Path) -> None:
    folder = find_model(args.model, "preprocessor_config.json")
    for name in args.inputs:
        np.save(work / "image.npy", image_pixels(folder, name))
        print(name, flush=True)
        subprocess.run([args.programs / "classify", folder, work / "image.npy", *format_of(args)], check=True)


def generate(args: argparse.Namespace, work: Path) -> None:
    is_file = Path(args.model).is_file()
    if not is_file and args.model.lower().endswith(".gguf"):
        raise ValueError(f"there is no file {args.model}")
    model = folder = Path(args.model) if is_file else find_model(args.model, "tokenizer.json")
    if args.tokenizer:
        folder = find_tokenizer(args.tokenizer)
    elif is_file:
        from gguf_tokenizer import write_tokenizer

        folder = write_tokenizer(model, work)
    tokenizer = tokenizer_in(folder)
    text = " ".join(args.inputs)
    if not args.raw:
        system = [] if args.system is None else [{"role": "system", "content": args.system}]
        text = chat_text(folder, [*system, {"role": "user", "content": text}])
    # A template writes the special tokens itself.
    np.save(work / "prompt.npy", np.array(tokenizer.encode(text, add_special_tokens=args.raw).ids, np.int64))
    stream = DecodeStream(skip_special_tokens=True)
    command = [args.programs / "generate", model, work / "prompt.npy", str(args.tokens), *format_of(args)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as program:
        assert program.stdout and program.stderr
        for line in program.stdout:
            print(stream.step(tokenizer, int(line)) or "", end="", flush=True)
        print(flush=True)
        print(program.stderr.read(), end="", file=sys.stderr)
    if program.returncode != 0:
        raise subprocess.CalledProcessError(program.returncode, command)


def transcribe(args: argparse.Namespace, work: Path) -> None:
    from sound import read_sound

    folder = find_model(args.model, "tokenizer.json")
    tokenizer = tokenizer_in(folder)
    for name in args.inputs:
        np.save(work / "sound.npy", read_sound(Path(name)))
        command = [args.programs / "transcribe", folder, work / "sound.npy", args.language]
        for line in subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines():
            print(tokenizer.decode(list(map(int, line.split()))).strip(), flush=True)


def finetune(args: argparse.Namespace, work: Path) -> None:
    if min(args.steps, args.batch, args.length) < 1:
        raise ValueError("--steps, --batch and --length must be 1 or more")
    text = "\n".join(read_text(name) for name in args.inputs)
    folder = find_model(args.model, "tokenizer.json")
    tokens = np.array(tokenizer_in(folder).encode(text).ids, np.int64)
    if len(tokens) <= args.length:
        raise ValueError(f"the text has {len(tokens)} tokens, but needs more than --length, which is {args.length}")
    starts = np.random.default_rng(0).integers(len(tokens) - args.length, size=(args.steps, args.batch, 1))
    np.save(work / "batches.npy", tokens[starts + np.arange(args.length + 1)])
    args.save.mkdir(parents=True, exist_ok=True)
    command = [args.programs / "finetune", folder, work / "batches.npy", args.save / "adapter_model.safetensors"]
    subprocess.run(command, check=True)
    adapter = {"peft_type": "LORA", "task_type": "CAUSAL_LM", "base_model_name_or_path": args.model}
    shape = {"r": 8, "lora_alpha": 8, "target_modules": ["c_attn"], "fan_in_fan_out": True}
    (args.save / "adapter_config.json").write_text(json.dumps(adapter | shape, indent=2))
    print(f"The adapters are in {args.save}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/run-model", description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    tasks = parser.add_subparsers(required=True)
    for run, inputs, purpose in [
        (embed, "SENTENCE", "compare sentences"),
        (classify, "IMAGE", "name what images show"),
        (generate, "TEXT", "answer a question"),
        (transcribe, "SOUND_FILE", "write down speech"),
        (finetune, "TEXT_FILE", "train GPT-2's adapters on UTF-8 text"),
    ]:
        task = tasks.add_parser(run.__name__, help=purpose)
        task.add_argument("inputs", nargs="+", metavar=inputs)
        kinds = "a folder, a GGUF file" if run is generate else "a folder"
        task.add_argument(
            "--model", default=MODELS[run.__name__], help=f"{kinds}, or a name on Hugging Face (default: %(default)s)"
        )
        if run in (embed, classify, generate):
            task.add_argument("--weights", choices=["q8", "q4", "bf16"], help="run faster, and less exactly")
        task.set_defaults(run=run)
    tasks.choices["embed"].add_argument("--save", type=Path, metavar="FILE.npy", help="also save the embeddings")
    tasks.choices["embed"].add_argument("--prompt", metavar="NAME", help="one of the model's prompts, such as query")
    tasks.choices["generate"].add_argument(
        "--tokens", type=int, default=200, help="the most to generate (default: 200)"
    )
    tasks.choices["generate"].add_argument(
        "--tokenizer", metavar="MODEL", help="take the tokenizer and chat template from this folder or name"
    )
    manner = tasks.choices["generate"].add_mutually_exclusive_group()
    manner.add_argument("--raw", action="store_true", help="continue the text, and do not chat")
    manner.add_argument("--system", metavar="TEXT", help="a system message, in place of the template's own")
    tasks.choices["transcribe"].add_argument("--language", default="", help="such as en or fr; else it is guessed")
    tuning = tasks.choices["finetune"]
    for name, default, meaning in [
        ("steps", 50, "of AdamW"),
        ("batch", 4, "texts a step"),
        ("length", 64, "tokens a text"),
    ]:
        tuning.add_argument(f"--{name}", type=int, default=default, help=f"{meaning} (default: {default})")
    tuning.add_argument("--save", type=Path, default=Path("adapters"), metavar="FOLDER", help="(default: adapters)")
    args = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as work:
            args.run(args, Path(work))
    except subprocess.CalledProcessError:
        sys.exit(1)
    except FetchError as error:
        print(f"run-model: {error}", file=sys.stderr)
        sys.exit(os.EX_UNAVAILABLE)
    except KeyError as missing:
        sys.exit(f"run-model: the model's settings lack {missing}")
    except (OSError, ValueError) as error:
        sys.exit(f"run-model: {error}")


if __name__ == "__main__":
    main()

"""Turns text and images into a model's input, by the settings in its folder."""

import json
import sys
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

import jinja2.ext
import jinja2.sandbox
import numpy as np
from hub import read_json, require
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tokenizers import AddedToken, Tokenizer, normalizers


def as_transformers_builds_it(saved: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """For these classes, transformers takes some steps from tokenizer_config.json, whatever tokenizer.json says."""
    kind = str(settings.get("tokenizer_class")).removesuffix("Fast")
    space = settings.get("add_prefix_space")
    if (saved.get("normalizer") or {}).get("type") == "BertNormalizer":
        names = {"do_lower_case": "lowercase", "strip_accents": "strip_accents"}
        names["tokenize_chinese_chars"] = "handle_chinese_chars"
        given = ({"do_lower_case": True} if kind == "BertTokenizer" else {}) | settings
        return saved | {
            "normalizer": saved["normalizer"] | {new: given[key] for key, new in names.items() if key in given}
        }
    if kind == "LlamaTokenizer" and saved.get("model", {}).get("byte_fallback"):
        scheme = "never" if space is False else "always" if settings.get("legacy") else "first"
        steps = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": False}
        return saved | {"normalizer": None, "pre_tokenizer": steps}
    if kind == "GPT2Tokenizer" and (saved.get("pre_tokenizer") or {}).get("type") == "ByteLevel":
        return saved | {"pre_tokenizer": saved["pre_tokenizer"] | {"add_prefix_space": bool(space)}}
    return saved


def tokenizer_in(folder: Path) -> Tokenizer:
    saved, settings = read_json(folder / "tokenizer.json"), read_json(folder / "tokenizer_config.json")
    require(folder, "tokenizer_config.json", {"split_special_tokens": False})
    whole = as_transformers_builds_it(saved, settings) | {"truncation": None, "padding": None}
    try:
        tokenizer = Tokenizer.from_str(json.dumps(whole))
    except Exception as cause:  # tokenizers raises no narrower kind
        raise ValueError(f"{folder / 'tokenizer.json'} is not a tokenizer: {cause}") from cause
    added = settings.get("added_tokens_decoder") or {}
    tokenizer.add_tokens([AddedToken(**added[number]) for number in sorted(added, key=int)])
    return tokenizer


def sentence_tokens(folder: Path, sentences: list[str], prompt_name: str | None) -> NDArray[np.int64]:
    """[sentences, length], with -1 for padding."""
    own, settings = read_json(folder / "sentence_bert_config.json"), read_json(folder / "tokenizer_config.json")
    require(folder, "tokenizer_config.json", {"padding_side": "right"})
    shared = read_json(folder / "config_sentence_transformers.json")
    prompts = shared.get("prompts") or {}
    prompt_name = prompt_name or shared.get("default_prompt_name")
    if prompt_name and prompt_name not in prompts:
        raise ValueError(f"the model has no prompt named {prompt_name}; it has {', '.join(prompts) or 'none'}")

    tokenizer = tokenizer_in(folder)
    if own.get("do_lower_case"):
        others = [tokenizer.normalizer] if tokenizer.normalizer else []
        tokenizer.normalizer = normalizers.Sequence([normalizers.Lowercase(), *others])
    room = read_json(folder / "config.json").get("max_position_embeddings", 512)
    longest = int(min(own.get("max_seq_length") or settings.get("model_max_length") or room, room))
    tokenizer.enable_truncation(longest, direction=settings.get("truncation_side", "right"))
    tokenizer.enable_padding()
    encoded = tokenizer.encode_batch([(prompts.get(prompt_name) or "") + sentence for sentence in sentences])
    for number, sentence in enumerate(encoded, 1):
        if sentence.overflowing:
            print(f"[sentence {number} is cut to the model's max_seq_length of {longest} tokens]", file=sys.stderr)
    return np.array([np.where(sentence.attention_mask, sentence.ids, -1) for sentence in encoded], np.int64)


class GenerationBlock(jinja2.ext.Extension):
    """{% generation %} marks the assistant's words for training, and changes no text."""

    tags = {"generation"}

    def parse(self, parser: Any) -> Any:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def chat_text(folder: Path, messages: list[dict[str, str]]) -> str:
    """The conversation in the model's own template, up to where the assistant answers."""
    settings = read_json(folder / "tokenizer_config.json")
    if "added_tokens_decoder" not in settings:
        settings |= read_json(folder / "special_tokens_map.json")
    file = folder / "chat_template.jinja"
    template = file.read_text(encoding="utf-8") if file.exists() else settings.get("chat_template")
    if isinstance(template, list):
        template = {named["name"]: named["template"] for named in template}.get("default")
    if not template:
        raise ValueError(f"{folder} has no chat_template; pass --raw to continue the text as it is")

    def refuse(message: str) -> NoReturn:
        raise jinja2.TemplateError(message)

    # A template is code from the model's makers, so it runs in a sandbox.
    environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[GenerationBlock, jinja2.ext.loopcontrols]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
    environment.globals |= {"raise_exception": refuse, "strftime_now": datetime.now().strftime}
    tokens = {
        name: token["content"] if isinstance(token, dict) else token
        for name, token in settings.items()
        if name.endswith("_token") and isinstance(token, str | dict)
    }
    try:
        text: str = environment.from_string(template).render(
            messages=messages, add_generation_prompt=True, tools=None, documents=None, **tokens
        )
    except jinja2.TemplateError as cause:
        raise ValueError(f"the chat_template of {folder} fails: {cause}") from cause
    return text


def resized(image: Image.Image, side: int, crop: float, resample: Image.Resampling) -> Image.Image:
    """As ConvNeXt's preprocessor, which ResNets use: a small size is cut from the middle, and a large one squeezed."""
    if side >= 384:
        return image.resize((side, side), resample)
    shorter = int(side / crop)
    width, height = (int(shorter * extent / min(image.size)) for extent in image.size)
    left, top = (width - side) // 2, (height - side) // 2
    return image.resize((width, height), resample).crop((left, top, left + side, top + side))


def image_pixels(folder: Path, name: str) -> NDArray[np.float32]:
    """[1, 3, height, width]."""
    path = folder / "preprocessor_config.json"
    settings = {key: value for key, value in read_json(path).items() if value is not None}
    require(folder, path.name, {"do_center_crop": False, "do_pad": False})
    kind = "image_processor_type" if "image_processor_type" in settings else "feature_extractor_type"
    if not settings.get(kind, "ConvNext").startswith("ConvNext"):
        raise ValueError(f"{path}: {kind} is {settings[kind]}, but this program runs ConvNextImageProcessor only")

    with Image.open(name) as file:
        image = ImageOps.exif_transpose(file)
    if image.mode.startswith("I"):  # 16-bit grey, which a conversion would clip
        image = Image.fromarray(np.asarray(image) / 257)
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    if settings.get("do_resize", True):
        size = settings.get("size", 384)
        side = size.get("shortest_edge") if isinstance(size, dict) else size
        if not isinstance(side, int):
            raise ValueError(f"{path}: size is {json.dumps(size)}, but this program runs a shortest_edge only")
        image = resized(image, side, settings.get("crop_pct", 0.875), Image.Resampling(settings.get("resample", 3)))
    pixels = np.asarray(image, np.float64)
    if settings.get("do_rescale", True):
        pixels = pixels * settings.get("rescale_factor", 1 / 255)
    if settings.get("do_normalize", True):
        pixels = (pixels - settings.get("image_mean", 0.5)) / settings.get("image_std", 0.5)
    return pixels.transpose(2, 0, 1)[None].astype(np.float32)


def read_text(name: str) -> str:
    try:
        return Path(name).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as cause:
        raise ValueError(f"{name} is not UTF-8 ({cause}); save it as that") from cause

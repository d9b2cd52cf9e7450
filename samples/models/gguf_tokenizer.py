"""Writes the tokenizer that a GGUF file describes as the files of a model's folder."""

import json
from pathlib import Path
from typing import Any

import gguf
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, pre_tokenizers, processors

LLAMA_3_WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
# How each family cuts text into words, before GPT-2's own rule or in place of it.
FIRST_CUTS: dict[str, list[Any]] = {
    "gpt-2": [],
    "smollm": [pre_tokenizers.Digits(individual_digits=True)],
    "llama-bpe": [pre_tokenizers.Split(Regex(LLAMA_3_WORDS), "isolated")],
}


def write_tokenizer(model: Path, folder: Path) -> Path:
    try:
        fields = gguf.GGUFReader(model).fields
    except (ValueError, IndexError, KeyError) as cause:
        raise ValueError(f"{model} is no GGUF file, or is damaged or cut short") from cause

    def setting(name: str, otherwise: Any = None) -> Any:
        return fields[f"tokenizer.{name}"].contents() if f"tokenizer.{name}" in fields else otherwise

    kind, family, tokens = setting("ggml.model"), setting("ggml.pre"), setting("ggml.tokens")
    if kind != "gpt2" or family not in FIRST_CUTS or not tokens:
        raise ValueError(
            f"{model} has a tokenizer of the kind {kind} and the family {family}, but this program builds gpt2's of "
            f"{', '.join(FIRST_CUTS)} only; pass --tokenizer the model's name on Hugging Face, or its folder"
        )
    is_llama_3 = family == "llama-bpe"
    merges = [tuple(pair.split(" ")) for pair in setting("ggml.merges", [])]
    numbers = {token: number for number, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(numbers, merges, ignore_merges=is_llama_3))
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=not is_llama_3)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*FIRST_CUTS[family], as_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_tokens(
        [
            AddedToken(token, normalized=False, special=role == gguf.TokenType.CONTROL)
            for token, role in zip(tokens, setting("ggml.token_type", []), strict=False)
            if role in (gguf.TokenType.CONTROL, gguf.TokenType.USER_DEFINED)
        ]
    )
    ends = {end: setting(f"ggml.{end}_token_id") for end in ("bos", "eos")}
    named = {f"{end}_token": tokens[number] for end, number in ends.items() if number is not None}
    if setting("ggml.add_bos_token", is_llama_3):
        first = named["bos_token"]
        tokenizer.post_processor = processors.TemplateProcessing([first, "$A"], special_tokens=[(first, ends["bos"])])
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps(named | {"chat_template": setting("chat_template")}))
    return folder

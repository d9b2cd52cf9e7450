"""Writes a Llama's folder as a GGUF file, for llama.cpp."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf
import numpy as np


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    """As SmolLM2's."""
    saved = json.loads((folder / "tokenizer.json").read_bytes())
    special = {token["content"] for token in saved["added_tokens"]}
    tokens = sorted(saved["model"]["vocab"], key=saved["model"]["vocab"].get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def write_gguf(folder: Path, weights: Mapping[str, np.typing.NDArray[Any]], kind: str, path: Path) -> Path:
    """As with llama.cpp's own tool, the matrices of the vocabulary stay in 8 bits when the others have fewer."""
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    if (folder / "tokenizer.json").exists():
        add_tokenizer(writer, folder)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, values in weights.items():
        single = values.astype(np.float32)
        if "q_proj" in name or "k_proj" in name:
            single = single.reshape(-1, 2, half, single.shape[1]).swapaxes(1, 2).reshape(single.shape)
        own = getattr(
            gguf.GGMLQuantizationType,
            "F32" if single.ndim == 1 else "Q8_0" if "layers" not in name and kind[0] == "Q" else kind,
        )
        writer.add_tensor(names.get_name(name, [".weight"]) or name, gguf.quantize(single, own), raw_dtype=own)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path

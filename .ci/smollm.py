"""Downloads SmolLM2-135M-Instruct and saves it as a GGUF file for llama.cpp.

    python3 smollm.py OUT.gguf

llama.cpp's own converter needs PyTorch, which takes longer to install than the
tests take to run. This one needs only gguf and numpy, and knows only this model.
"""

import json
import os
import sys
import urllib.request

import gguf
import numpy as np

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download(name):
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
    with urllib.request.urlopen(f"{hub}/{MODEL}/resolve/main/{name}", timeout=120) as reply:
        return reply.read()


def add_shape(out, config):
    out.add_name(MODEL)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(out, config):
    tokenizer = json.loads(download("tokenizer.json"))
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(json.loads(download("tokenizer_config.json"))["chat_template"])


def add_weights(out, config):
    data = download("model.safetensors")
    start = 8 + int.from_bytes(data[:8], "little")
    tensors = json.loads(data[8:start])
    tensors.pop("__metadata__", None)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, tensor in tensors.items():
        first, end = tensor["data_offsets"]
        # A bfloat16 is the upper half of a float32.
        halves = np.frombuffer(data, "<u2", (end - first) // 2, start + first)
        weights = (halves.astype("<u4") << 16).view("<f4").reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Rotary positions pair a head's two halves here, and neighbours in llama.cpp.
            weights = weights.reshape(-1, 2, half_head, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        out.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


def main(path):
    config = json.loads(download("config.json"))
    out = gguf.GGUFWriter(path + ".part", "llama")
    add_shape(out, config)
    add_tokenizer(out, config)
    add_weights(out, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    os.replace(path + ".part", path)


if __name__ == "__main__":
    main(sys.argv[1])

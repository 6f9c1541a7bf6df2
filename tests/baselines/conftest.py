"""Tiny random language models."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from mgtscore_workers.engines.samples import sample_texts

CONTEXT = 64
WORDS = 400
GPT2 = {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": CONTEXT}
LAYERS = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "max_position_embeddings": CONTEXT,
}


def _tokenizer(special, template=None):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=WORDS,
        special_tokens=special,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator(sample_texts("calibration"), trainer)
    if template:
        backend.post_processor = processors.TemplateProcessing(
            single=template, special_tokens=[(special[0], 0)]
        )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend)


@pytest.fixture(scope="session")
def lm(tmp_path_factory):
    """Their folders, by name."""
    plain, framing = _tokenizer(["<end>"]), _tokenizer(["<start>"], "<start> $A")
    sentinels = _tokenizer(["</s>", *(f"<extra_id_{n}>" for n in range(12))], "$A </s>")
    t5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    causal = transformers.AutoModelForCausalLM
    kinds = {
        "first": (causal, "gpt2", GPT2, plain),
        "second": (causal, "gpt2", GPT2, plain),
        "llama": (causal, "llama", LAYERS, framing),
        "scaled": (causal, "granite", LAYERS | {"logits_scaling": 4.0}, plain),
        "masked": (transformers.AutoModelForMaskedLM, "bert", LAYERS, plain),
        "t5": (transformers.AutoModelForSeq2SeqLM, "t5", t5, sentinels),
    }
    folders = {}
    for seed, (name, (auto_class, kind, sizes, tokenizer)) in enumerate(kinds.items()):
        torch.manual_seed(seed)
        # Wider than usual, or every prediction would be the same and any bug would pass.
        config = transformers.AutoConfig.for_model(
            kind, vocab_size=WORDS, initializer_range=0.3, bos_token_id=0, eos_token_id=0, **sizes
        )
        config.decoder_start_token_id = 0
        folders[name] = folder = str(tmp_path_factory.mktemp(name))
        auto_class.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    return folders


@pytest.fixture(scope="session")
def settings(lm):
    """Each baseline's --model-option."""
    return {
        "binoculars": {"observer": lm["first"], "performer": lm["second"]},
        "fast-detectgpt": {"scorer": lm["first"]},
        "detectgpt": {"scorer": lm["first"], "filler": lm["t5"], "refills": "4"},
        "ppmd": {},
        "unmasking": {},
    }

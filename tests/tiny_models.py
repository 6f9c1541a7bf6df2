"""Small checkpoints with random weights, so that the tests need no model hub."""

import json
from functools import cache
from pathlib import Path

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from mgtscore_workers.engines.samples import sample_texts

WINDOW = 128
SPECIAL = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]

_COMMON = {"vocab_size": 1000, "pad_token_id": 1, "max_position_embeddings": WINDOW}
_BERT = _COMMON | {
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 128,
}
_RELATIVE = _BERT | {
    "pooler_hidden_size": 64,
    "relative_attention": True,
    "pos_att_type": ["c2p", "p2c"],
    "position_biased_input": False,
}
_V3 = _RELATIVE | {"position_buckets": 32, "share_att_key": True, "norm_rel_ebd": "layer_norm"}
_ROBERTA = _BERT | {"max_position_embeddings": WINDOW + 2, "type_vocab_size": 1}

CONFIGS = {
    "distilbert": (
        "distilbert",
        _COMMON | {"dim": 64, "n_layers": 2, "n_heads": 4, "hidden_dim": 128},
    ),
    "bert": ("bert", _BERT),
    "roberta": ("roberta", _ROBERTA),
    "xlm-roberta": ("xlm-roberta", _ROBERTA),
    "deberta-v1": ("deberta", _RELATIVE),
    "deberta-v2": ("deberta-v2", _V3 | {"conv_kernel_size": 3, "conv_act": "gelu"}),
    "deberta-v3": ("deberta-v2", _V3),
    "desklib": ("deberta-v2", _V3),
    "gpt2": (
        "gpt2",
        {"vocab_size": 1000, "n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": WINDOW},
    ),
}


class Desklib(torch.nn.Module):
    def __init__(self, config):
        super().__init__()
        self.model = transformers.AutoModel.from_config(config)
        self.classifier = torch.nn.Linear(config.hidden_size, 1)


@cache
def tokenizer():
    backend = Tokenizer(models.BPE(unk_token="[UNK]"))
    backend.normalizer = normalizers.BertNormalizer(lowercase=False)
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.BpeTrainer(vocab_size=1000, special_tokens=SPECIAL, show_progress=False)
    backend.train_from_iterator(sample_texts("calibration"), trainer)
    backend.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 0), ("[SEP]", 2)]
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="[PAD]")


def save(
    folder: Path,
    architecture="distilbert",
    labels=("human", "machine"),
    seed=0,
    manifest=None,
    **changes,
):
    model_type, settings = CONFIGS.get(architecture, (architecture, _BERT))
    settings = settings | changes
    # Wider than the usual 0.02, or every text would get the same score and any bug would pass.
    config = transformers.AutoConfig.for_model(model_type, initializer_range=0.15, **settings)
    torch.manual_seed(seed)
    if architecture == "desklib":
        config.save_pretrained(folder)
        save_file(Desklib(config).state_dict(), folder / "model.safetensors")
    else:
        config.id2label = dict(enumerate(labels))
        transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    if manifest:
        (folder / "mgtscore.json").write_text(json.dumps(manifest))
    return folder

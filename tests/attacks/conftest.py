"""Tiny random models, with a vocabulary of whole words and one word piece."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

SPECIAL = ["[PAD]", "[END]", "[UNK]", "[MASK]"]
WORDS = (
    "the a . ##ing huge vast tiny car cars vehicle vehicles house home stood sat near river lake"
)
VOCABULARY = [*SPECIAL, *WORDS.split()]
SIZES = {"vocab_size": len(VOCABULARY), "pad_token_id": 0, "eos_token_id": 1}


def _save(folder, model, chat_template=None):
    vocabulary = {token: index for index, token in enumerate(VOCABULARY)}
    backend = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    backend.normalizer = normalizers.BertNormalizer()
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.decoder = decoders.WordPiece()
    backend.post_processor = processors.TemplateProcessing(
        single="$A [END]", pair="$A [END] $B:1 [END]:1", special_tokens=[("[END]", 1)]
    )
    roles = dict(zip(["pad_token", "eos_token", "unk_token", "mask_token"], SPECIAL, strict=True))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **roles)
    tokenizer.chat_template = chat_template
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def masked_model(tmp_path_factory):
    """It guesses the same words everywhere, and their embeddings are close."""
    torch.manual_seed(0)
    config = transformers.BertConfig(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16, **SIZES
    )
    model = transformers.BertForMaskedLM(config)
    favourites = ["##ing", "tiny", "cars", "vehicles", "vast", "vehicle", "sat"]
    with torch.no_grad():
        for rank, word in enumerate(favourites):
            model.cls.predictions.bias[VOCABULARY.index(word)] = 50 - 5 * rank
        for word in [*favourites, "huge", "car", "stood"]:
            model.get_input_embeddings().weight[VOCABULARY.index(word)] += 0.1
    return _save(tmp_path_factory.mktemp("masked"), model)


@pytest.fixture(scope="session")
def seq2seq_model(tmp_path_factory):
    torch.manual_seed(0)
    config = transformers.T5Config(
        d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2, initializer_factor=0.1, **SIZES
    )
    config.decoder_start_token_id = 0
    model = transformers.T5ForConditionalGeneration(config)
    return _save(tmp_path_factory.mktemp("seq2seq"), model)


def _gpt2():
    torch.manual_seed(0)
    config = transformers.GPT2Config(n_embd=16, n_layer=1, n_head=2, bos_token_id=1, **SIZES)
    return transformers.GPT2LMHeadModel(config)


@pytest.fixture(scope="session")
def chat_model(tmp_path_factory):
    template = "{% for message in messages %}{{ message.content }} [END] {% endfor %}"
    return _save(tmp_path_factory.mktemp("chat"), _gpt2(), template)


@pytest.fixture(scope="session")
def base_model(tmp_path_factory):
    return _save(tmp_path_factory.mktemp("base"), _gpt2())

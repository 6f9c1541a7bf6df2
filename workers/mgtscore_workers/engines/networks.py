"""transformers' own forward passes, from token ids and their mask to logits."""

from typing import Any

from torch import Tensor, nn


class Stock(nn.Module):
    """Any of its sequence classifiers."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        if getattr(model.config, "pad_token_id", None) is None:
            # Decoders refuse a batch without one, though theirs are never padded here.
            model.config.pad_token_id = -1

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        logits: Tensor = self.model(input_ids=ids, attention_mask=mask, return_dict=True).logits
        return logits


class Pooled(nn.Module):
    """Logits from any backbone's last states: the desklib layout, and what `train` fits."""

    def __init__(
        self, backbone: Any, pooling: str = "mean", outputs: int = 1, dropout: float = 0
    ) -> None:
        super().__init__()
        backbone.pooler = None  # BERT's own, which nothing here reads.
        self.model = backbone
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Linear(backbone.config.hidden_size, outputs)
        self.pooling = pooling

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        hidden = self.model(input_ids=ids, attention_mask=mask)[0].float()
        weights = mask[:, :, None].float()
        is_mean = self.pooling == "mean"
        pooled = (hidden * weights).sum(1) / weights.sum(1) if is_mean else hidden[:, 0]
        logits: Tensor = self.classifier(self.dropout(pooled))
        return logits

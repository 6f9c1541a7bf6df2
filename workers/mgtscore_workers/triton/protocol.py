"""What the two ends agree on. A request is a batch of one: its windows, joined end to end."""

import msgspec

FORMAT = 1
"""Of the repository and of the requests. Raise it with any change to either."""

IDS, LENGTHS = "ids", "lengths"
LOGITS, OFFER = "logits", "offer"
EXPECTED = "expected"
"""The request parameter that holds an `Identity`. Any other model answers without logits."""


class Identity(msgspec.Struct, frozen=True):
    """All that shapes the logits, as the server found it when it loaded the model."""

    format: int
    digest: str
    engine: str
    engine_version: int
    precision: str

    def __str__(self) -> str:
        return f"{self.digest[:12]} ({self.engine} {self.engine_version}, {self.precision})"

    def as_parameter(self) -> str:
        return msgspec.json.encode(self).decode()


class Offer(msgspec.Struct, frozen=True):
    """Comes with every answer, as JSON."""

    identity: Identity
    token_budget: int
    instances: int
    """How many batches the server runs at once."""

"""The columns of a scored row."""

from collections.abc import Sequence

import pyarrow as pa

FACTOR_SCHEMA = pa.schema(
    {
        "cosine_similarity": pa.float64(),
        "edit_distance": pa.int64(),
        "hybrid_similarity": pa.float64(),
        "word_overlap": pa.float64(),
        "homoglyph_count": pa.int64(),
    }
)

RESULT_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("score", pa.float64()),
        ("verdict", pa.string()),
        ("reason", pa.string()),
        ("error", pa.string()),
        ("tokens", pa.int64()),
        ("truncated", pa.bool_()),
        *FACTOR_SCHEMA,
    ]
)
"""What every result batch starts with. Any class columns follow, then the input's labels."""

CLASS_COLUMNS = ("prediction", "classes")
"""Of a model with more than two classes: the likeliest, and a struct of their probabilities."""


def result_schema(classes: Sequence[str]) -> pa.Schema:
    if not classes:
        return RESULT_SCHEMA
    kinds = pa.string(), pa.struct(dict.fromkeys(classes, pa.float64()))
    return pa.schema([*RESULT_SCHEMA, *zip(CLASS_COLUMNS, kinds, strict=True)])

"""The columns of a scored row."""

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
"""What every result batch starts with. The input's label columns follow."""

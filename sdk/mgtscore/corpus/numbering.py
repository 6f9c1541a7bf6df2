"""Ids for the rows that have none. They count from the corpus's start, so they come last."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BEHIND = "#behind"
"""A column of the rows to be numbered: how far behind each one its number lies. Only a pair's
second text has 1. Until then, `id` holds the number's prefix."""


def numbered(batches: Iterable[pa.RecordBatch], first_row: int = 0) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        if BEHIND in batch.schema.names:
            numbers = pc.subtract(pa.array(first_row + np.arange(len(batch))), batch[BEHIND])
            suffixes = numbers.cast(pa.string()).fill_null("")
            ids = pc.binary_join_element_wise(batch["id"], suffixes, "")
            batch = batch.drop_columns([BEHIND]).set_column(0, "id", ids)
        first_row += len(batch)
        yield batch

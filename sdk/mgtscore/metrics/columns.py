"""Turn Arrow columns, typed or still CSV strings, into the arrays that the metrics read."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mgtscore.corpus.cells import is_json, plain
from mgtscore.errors import InputError
from mgtscore.metrics.notes import named, quoted

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]

HUMAN, MACHINE, UNLABELLED = 0, 1, -1
UNKNOWN = "unknown"
"""The name of a row's domain or generator where its cell is empty."""

_CLASS_OF_LABEL = {
    **dict.fromkeys(["human", "0", "0.0", "false"], HUMAN),
    **dict.fromkeys(["machine", "generated", "ai", "1", "1.0", "true"], MACHINE),
    **dict.fromkeys(["", "nan"], UNLABELLED),
}
_NO_SCORE = pa.array(["", "na", "none", "null"])


@dataclass(frozen=True)
class Categories:
    """A column of few distinct values: the sorted `names`, and each row's index into them."""

    names: list[str]
    codes: Ints

    @classmethod
    def read(cls, table: pa.Table, column: str, blank: str = "") -> Self:
        """Read a column; empty cells, or all rows if it is absent, get the name `blank`."""
        if column not in table.column_names or not table.num_rows:
            return cls([blank], np.zeros(table.num_rows, np.uint8))
        encoded = read_text(table, column).dictionary_encode().combine_chunks()
        written = [value.strip() or blank for value in encoded.dictionary.to_pylist()]
        names = sorted(set(written))
        code_of = {name: code for code, name in enumerate(names)}
        # Narrow codes save memory, and let NumPy group rows with a radix sort.
        recode = np.array([code_of[name] for name in written], np.min_scalar_type(len(names)))
        return cls(names, recode[encoded.indices.to_numpy()])

    def take(self, rows: Ints | Mask) -> Self:
        return type(self)(self.names, self.codes[rows])

    def equals(self, name: str) -> Mask:
        """Which rows hold this lower-case name, in any case."""
        return np.array([own.lower() == name for own in self.names])[self.codes]

    def count(self, rows: Mask) -> Ints:
        """How many of the chosen rows hold each name."""
        return np.bincount(self.codes[rows], minlength=len(self.names))


def read_text(table: pa.Table, column: str) -> pa.ChunkedArray:
    """A column as strings, with nulls empty."""
    values = table[column]
    if is_json(values.type):  # A kept label of mixed types.
        values = pa.chunked_array(map(plain, values.chunks), pa.string())
    try:
        return values.cast(pa.large_string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(
            f"The `{column}` column has type {quoted(str(table[column].type))}.",
            "Give each row one plain value.",
        ) from None


def read_numbers(table: pa.Table, column: str) -> Floats:
    """A column as finite floats, with NaN for the rows that have no value."""
    values = table[column]
    if not pa.types.is_floating(values.type):
        text = pc.ascii_lower(pc.ascii_trim_whitespace(read_text(table, column)))
        values = pc.if_else(pc.is_in(text, _NO_SCORE), None, text)
    try:
        numbers: Floats = values.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid as error:
        raise InputError(
            f"The `{column}` column holds something other than a number: {quoted(str(error))}.",
            "Give each row a number, higher for machine, or leave the cell empty.",
        ) from None
    # A threshold must fit above every score, which rules out the largest float too.
    if (np.abs(numbers) >= np.finfo(np.float64).max).any():
        raise InputError(f"The `{column}` column holds an infinite value.", "Clip the scores.")
    return numbers


def read_classes(table: pa.Table, generator: Categories) -> Ints:
    """HUMAN, MACHINE or UNLABELLED for each row: by its `label`, or else by its generator."""
    labels = Categories.read(table, "label")
    if unknown := [name for name in labels.names if name.lower() not in _CLASS_OF_LABEL]:
        raise InputError(
            f"Unknown {named('label', unknown)}.",
            "Use human, 0 or false for human texts, and machine, generated, AI, 1 or true "
            "for machine texts.",
        )
    classes = np.array([_CLASS_OF_LABEL[name.lower()] for name in labels.names], np.int8)
    classes = classes[labels.codes]
    by_generator = (classes == UNLABELLED) & ~generator.equals(UNKNOWN)
    classes[by_generator] = np.where(generator.equals("human")[by_generator], HUMAN, MACHINE)
    return classes

"""Corpora in, tables out: any input as Arrow batches of documents, and results as files."""

from mgtscore.corpus.corpus import Corpus
from mgtscore.corpus.cutting import ByteCutter, cut_by_bytes, cut_into_shards
from mgtscore.corpus.layout import LABEL_COLUMNS, ReadOptions
from mgtscore.corpus.objects import batch_of, documents
from mgtscore.corpus.output import check_output, check_writable, write_batches, write_table
from mgtscore.corpus.schemas import DOCUMENT_SCHEMA, checked, conform, groups_of, merge_schemas
from mgtscore.corpus.tables import read_table

__all__ = [
    "DOCUMENT_SCHEMA",
    "LABEL_COLUMNS",
    "ByteCutter",
    "Corpus",
    "ReadOptions",
    "batch_of",
    "check_output",
    "check_writable",
    "checked",
    "conform",
    "cut_by_bytes",
    "cut_into_shards",
    "documents",
    "groups_of",
    "merge_schemas",
    "read_table",
    "write_batches",
    "write_table",
]

import csv
import io
import tempfile
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mgtscore.corpus import Corpus, read_table
from mgtscore.corpus.formats.csv_header import Header
from mgtscore.corpus.formats.csv_rows import RowGrammar
from mgtscore.corpus.stream import BLOCK_BYTES
from mgtscore.errors import InputError
from mgtscore.limits import MAX_DOCUMENT_BYTES

CLEAN = [
    {"id": "007", "text": 'Café, "no";\nmore', "error": None, "label": "human"},
    {"id": "007", "text": "NA", "error": None, "label": "1"},
]
CELL = '"Café, ""no"";\nmore"'
BODY = f"007,{CELL},human\n007,NA,1\n"
SAVED_AS = {
    "clean": f"id,text,label\n{BODY}",
    "byte-order mark": f"\ufeffid,text,label\n{BODY}",
    "CRLF": f"id,text,label\r\n007,{CELL},human\r\n007,NA,1\r\n",
    "CR": f"id,text,label\r007,{CELL},human\r007,NA,1\r",
    "no last line break": f"id,text,label\n{BODY.rstrip()}",
    "semicolons": f"id;text;label\n007;{CELL};human\n007;NA;1\n",
    "tabs": f"id\ttext\tlabel\n007\t{CELL}\thuman\n007\tNA\t1\n",
    "Excel's sep line": f"sep=;\nid;text;label\n007;{CELL};human\n007;NA;1\n",
    "untidy header": f" ID, Text ,LABEL\n{BODY}",
    "spaces after commas": f"id, text, label\n007, {CELL}, human\n007, NA, 1\n",
    "spaces, but not before quotes": f"id, text, label\n007,{CELL}, human\n007, NA, 1\n",
    "title": f"Essays of 2024\n\nid,text,label\n{BODY}",
    "padded title": f"Essays,,\nModel,gpt-4,\n,,\nid,text,label\n{BODY}",
    "empty rows": f"\nid,text,label\n\n007,{CELL},human\n,,\n  \n007,NA,1\n,,\n\n",
    "unnamed columns": f",id,text,label,,\n0,007,{CELL},human,,\n1,007,NA,1,,\n",
    "all quoted": f'"id","text","label"\n"007",{CELL},"human"\n"007","NA","1"\n',
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(rows_of, form):
    assert rows_of("a.csv", SAVED_AS[form]) == CLEAN


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_when_named(rows_of, encoding):
    assert rows_of("a.csv", SAVED_AS["clean"].encode(encoding), encoding=encoding) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_names_the_encoding(rows_of, encoding):
    assert rows_of("a.csv", SAVED_AS["byte-order mark"].encode(encoding)) == CLEAN


@pytest.mark.parametrize("name", ["a.csv", "A.CSV.GZ", "a.csv.zst"])
@pytest.mark.parametrize("codec", [None, "gzip", "zstd"])
def test_the_content_tells_the_compression(rows_of, name, codec):
    data = SAVED_AS["clean"].encode()
    assert rows_of(name, pa.compress(data, codec, asbytes=True) if codec else data) == CLEAN


def test_a_wrong_encoding_names_the_option(rows_of):
    broken, intact = rows_of("a.csv", SAVED_AS["clean"].encode("cp1252"))
    assert (broken["id"], broken["text"], intact) == ("007", None, CLEAN[1])
    assert "--encoding" in broken["error"]
    with pytest.raises(InputError, match="--encoding"):
        rows_of("a.csv", SAVED_AS["clean"].encode("utf-16-le"))


def test_an_id_that_is_not_unicode_is_escaped_and_still_joins(rows_of, tmp_path):
    (row,) = rows_of("a.csv", b"id,text\ncaf\xe9,a\n")
    assert [row["id"]] == read_table(tmp_path / "a.csv")["id"].to_pylist() == [r"caf\xe9"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'2,"cut off', "ends inside a quoted cell"),
        (b'2,"never closed\n3,swallowed\n', "ends inside a quoted cell"),
        (b'2,"never closed\n3,"swallowed"\n', "goes on after its closing quote"),
        (b'2,"Hello" she said\n', "goes on after its closing quote"),
        (b"2,one,too many\n", "header has 2 cells, and this row 3"),
        (b"2,caf\xe9,too many\n", "header has 2 cells, and this row 3"),
        (b"2", "header has 2 cells, and this row 1"),
    ],
)
def test_a_broken_row_is_refused_by_its_number(rows_of, body, cause):
    with pytest.raises(InputError, match=rf"a\.csv, row 2: .*{cause}"):
        rows_of("a.csv", b'id,text\n\n1,"two\nlines"\n' + body)


def test_row_numbers_in_errors_count_across_blocks(rows_of):
    with pytest.raises(InputError, match="row 3001:"):
        rows_of("a.csv", "id,text\n" + f"1,{'a' * 999}\n" * 3000 + "2\n")


def test_a_quote_that_never_closes_is_refused_before_it_fills_memory(rows_of, monkeypatch):
    monkeypatch.setattr("mgtscore.corpus.formats.csv.MAX_ROW_BYTES", BLOCK_BYTES)
    with pytest.raises(InputError, match="row 1: a quote never closes"):
        rows_of("a.csv", 'text\n"' + "a\n" * 2 * BLOCK_BYTES)


def test_thousands_of_quotes_and_rows_in_one_block(rows_of):
    rows = rows_of("a.csv", 'id,text\n1,"' + '""' * 2500 + '"\n' + ",\n" * 2500 + "2,b\n" * 2500)
    assert [row["text"] for row in rows] == ['"' * 2500] + ["b"] * 2500


def test_a_quote_inside_a_cell_is_a_character(rows_of):
    rows = rows_of("a.tsv", 'id\ttext\n1\ta 5" disk\n2\tshe said "no"\n')
    assert [row["text"] for row in rows] == ['a 5" disk', 'she said "no"']


def test_a_table_inside_a_text_is_not_taken_for_the_header(rows_of):
    text = "See:\n| id | text | label | model |\n"
    assert [row["text"] for row in rows_of("a.csv", f'n,text\n1,"{text}"\n')] == [text]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"], ids=ascii)
def test_a_lone_column_keeps_its_blank_texts(rows_of, end):
    rows = rows_of("a.csv", end.join(["text", "", "  ", "", '""', '"a\n\nb"', "", ""]))
    assert [row["text"] for row in rows] == ["", "  ", "", "", "a\n\nb"]


@pytest.mark.parametrize("shift", range(5))
def test_an_empty_line_counts_once_where_a_block_ends(rows_of, shift):
    first = "a" * (BLOCK_BYTES - len("text\r\n") - shift)
    rows = rows_of("a.csv", f"text\r\n{first}\r\n\r\nb")
    assert [row["text"] for row in rows] == [first, "", "b"]


def test_a_row_of_empty_cells_keeps_its_number(rows_of):
    rows = rows_of("a.csv", "text,label\na,0\n,\n\n  \nb,1\n")
    assert [(row["id"], row["text"]) for row in rows] == [("0", "a"), ("1", ""), ("2", "b")]


@pytest.mark.parametrize("rows_before", [0, BLOCK_BYTES // 1000])
@pytest.mark.parametrize(
    "texts",
    [['"opens', "between", 'closes"'], ['"never closes', "b"], ["a", '"Hi," she said'], ['"']],
)
def test_a_tsv_that_quotes_nothing_has_a_row_on_every_line(rows_of, texts, rows_before):
    texts = ["a" * 1000] * rows_before + texts
    for line in ("{}\t{}", "{1}\t{0}"):
        lines = [line.format("id", "text"), *(line.format(*row) for row in enumerate(texts))]
        assert [row["text"] for row in rows_of("a.tsv", "\n".join(lines))] == texts


def test_a_tsv_may_end_in_a_quoted_cell_of_two_lines(rows_of):
    assert [row["text"] for row in rows_of("a.tsv", 'id\ttext\n1\t"a\nb"')] == ["a\nb"]


def test_a_missing_header_is_refused_without_quoting_the_text(rows_of):
    with pytest.raises(InputError, match="has no text column") as refusal:
        rows_of("a.csv", "Dear Ann, I have a secret to tell, and it is a long one\n")
    assert "Ann" not in str(refusal.value)
    assert "secret" not in str(refusal.value)


def test_empty_cells(rows_of):
    rows = rows_of("a.csv", "id,title,text,label\n1,,,\n,only a title,,\n")
    assert [(row["id"], row["text"], row["label"]) for row in rows] == [
        ("1", "", None),
        ("row-1", "", None),
    ]


def test_cells_of_many_megabytes(rows_of):
    largest = "a,\nb" * (MAX_DOCUMENT_BYTES // 4)
    rows = rows_of("a.csv", f'id,text\n1,"{largest}"\n2,"{largest}c"\n3,after\n')
    assert [row["text"] for row in rows] == [largest, None, "after"]
    assert "8 MiB" in rows[1]["error"]


TEXTS = st.lists(st.text('a,;\t"\r\n é\0\ufeff'), min_size=1)


def written(rows, **dialect):
    out = io.StringIO(newline="")
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue().encode()


@given(TEXTS, st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_comes_back(texts, delimiter):
    # The last text shows that a TSV quotes, where the others could pass for whole rows.
    texts = [*texts, "two\nlines"]
    rows = [("text", "id"), *((text, index) for index, text in enumerate(texts))]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        path.write_bytes(written(rows, delimiter=delimiter))
        assert [text for batch in Corpus([path]) for text in batch["text"].to_pylist()] == texts


@settings(max_examples=500)
@given(st.lists(st.sampled_from(['"', '""', '"a"', "a", ",", " ", "\n", "\r"])), st.booleans())
def test_the_shortcut_for_plain_rows_changes_nothing(pieces, quoting):
    data = "".join(["\n", *pieces]).encode()
    grammar = RowGrammar(Header(["id", "text"], ",", 0, spaced=False), quoting=quoting)
    quick = grammar.split(data)
    grammar._plain_end = lambda _: 0
    assert quick == grammar.split(data)


@given(TEXTS)
def test_a_block_may_end_at_any_byte(texts):
    lines = [written([("a", text)]) for text in texts[:4]]
    data, grammar = b"".join(lines), RowGrammar(Header(["a", "b"], ",", 0, spaced=False))
    row_ends = {len(b"".join(lines[:count])) for count in range(len(lines) + 1)}
    for cut in range(len(data) + 1):
        rows, rest = grammar.split(data[:cut])
        assert not grammar.is_malformed(rest)
        # A block that ends between CR and LF leaves the next one an empty line.
        assert len(rows) == (cut if cut + 1 in row_ends else max(e for e in row_ends if e <= cut))

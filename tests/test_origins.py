import os

import pytest

from mgtscore.corpus import Corpus
from mgtscore.corpus.output_folder import OutputFolder
from mgtscore.errors import InputError
from mgtscore_cli.origins import origin_of, outstanding


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for year in "2023", "2024":
        (path := tmp_path / "in" / year / "a.csv").parent.mkdir(parents=True)
        path.write_text(f"text\n{year}\n")
        os.utime(path, (0, 0))


def run(*sources):
    corpus, folder = Corpus(sources), OutputFolder("out")
    new = outstanding(corpus, folder)
    for file in new:
        folder.write(file.relative, iter(corpus.only(file)), origin_of(file, corpus))
    return [file.relative for file in new]


def test_only_new_and_changed_files_are_scored_again(tmp_path):
    assert run("in") == ["2023/a.csv", "2024/a.csv"]
    assert run("in") == []
    (tmp_path / "in/2023/a.csv").write_text("text\n2025\n")
    (tmp_path / "in").rename("moved")
    assert run("moved") == ["2023/a.csv"]


def test_a_file_gets_no_second_result_when_the_common_folder_moves():
    assert run("in/2023/a.csv") == ["a.csv"]
    assert run("in/2023/a.csv", "in/2024/a.csv") == ["2024/a.csv"]
    assert run("in/2024") == []


def test_another_input_of_the_same_name_is_refused():
    run("in/2023")
    with pytest.raises(InputError, match="has the results of"):
        run("in/2024")


def test_a_result_that_was_replaced_is_not_taken_for_done():
    run("in/2023")
    OutputFolder("out").write("a.csv", iter(Corpus(["in/2024"])))
    assert run("in/2023") == ["a.csv"]

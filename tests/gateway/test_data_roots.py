import os

import pytest

from commands import write_csv
from mgtscore.corpus import ReadOptions
from mgtscore.errors import ForbiddenError
from mgtscore_gateway.service.data_roots import DataRoots

OPTIONS = ReadOptions()


@pytest.fixture
def root(tmp_path):
    for name in ("data/a.csv", "data/sub/b.csv", "data/jobs/c.csv", "data-2/d.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_csv(tmp_path / name, [{"text": name}])
    (tmp_path / "data/links").mkdir()
    (tmp_path / "data/links/file.csv").symlink_to(tmp_path / "data-2/d.csv")
    (tmp_path / "data/links/folder").symlink_to(tmp_path / "data-2")
    return tmp_path / "data"


@pytest.fixture
def roots(root):
    return DataRoots([str(root)], hidden=[str(root / "jobs")])


def texts(corpus):
    return [text for batch in corpus for text in batch["text"].to_pylist()]


def test_paths_patterns_and_file_uris_under_a_root_are_read(roots, root):
    given = [f"{root}/*.csv", (root / "sub").as_uri(), f"{root}/sub/../a.csv"]
    assert texts(roots.corpus(given, OPTIONS)) == ["data/a.csv", "data/sub/b.csv", "data/a.csv"]


@pytest.mark.parametrize(
    "name",
    [
        *("{root}-2/d.csv", "{root}*/d.csv", "{root}/../data-2/d.csv", "{root}/../absent.csv"),
        *("{root}/../*/../data/a.csv", "file://{root}/%2E%2E/data-2/d.csv", "a.csv", "~/a.csv"),
        *(
            "{root}/links",
            "{root}/links/file.csv",
            "{root}/links/folder/d.csv",
            "{root}/l*/*/d.csv",
        ),
        *("{root}/jobs/c.csv", "{root}/a.csv\0", "file://host{root}/a.csv", "s3://bucket/a.csv"),
    ],
)
def test_all_else_is_refused(roots, root, name):
    with pytest.raises(ForbiddenError, match="--data-root"):
        roots.corpus([name.format(root=root)], OPTIONS)


def test_without_a_root_nothing_is_read(root):
    with pytest.raises(ForbiddenError):
        DataRoots([]).corpus([f"{root}/a.csv"], OPTIONS)


def test_a_file_that_becomes_a_link_after_it_was_allowed_is_not_read(roots, root):
    corpus, outside = roots.corpus([f"{root}/a.csv"], OPTIONS), root.parent / "data-2/d.csv"
    outside.write_bytes((root / "a.csv").read_bytes().replace(b"data", b"DATA"))
    os.utime(outside, ns=(0, corpus.inputs[0].modified))
    (root / "a.csv").unlink()
    (root / "a.csv").symlink_to(outside)
    with pytest.raises(ForbiddenError, match="has become a link"):
        texts(corpus)


def test_a_bucket_is_read_only_under_its_root_and_with_its_settings(s3, bucket):
    for name in ("data/a b.csv", "data-2/b.csv"):
        with s3.open_output_stream(f"{bucket.removeprefix('s3://')}/{name}") as file:
            file.write(f"text\n{name}\n".encode())
    roots = DataRoots([f"{bucket}/data"])
    for name in ("data", "data/*.csv", "data/a%20b.csv"):
        assert texts(roots.corpus([f"{bucket}/{name}"], OPTIONS)) == ["data/a b.csv"]
    endpoint = os.environ["AWS_ENDPOINT_URL"]
    for uri in (
        *(f"{bucket}/{name}" for name in ("data-2", "data*", "data/../data-2", "data/%2e%2e/x")),
        f"{bucket}/data?endpoint_override={endpoint}",
        f"{bucket}/data".replace("//", "//key:a-secret@"),
    ):
        with pytest.raises(ForbiddenError) as caught:
            roots.corpus([uri], OPTIONS)
        assert "a-secret" not in str(caught.value)

import json
from contextlib import suppress

import pytest


def test_a_file_that_changes_between_opening_and_reading_is_read_whole_or_missing(any_store):
    def after(change):
        changes = [change]

        def parse(file):
            while changes:
                changes.pop()()
            return json.loads(file.read())

        return any_store.read("job/a.json", parse)

    any_store.make_folder("job")
    any_store.write("job/a.json", b"[1]")
    assert after(lambda: any_store.write("job/a.json", b"[1, 2, 3]")) in ([1], [1, 2, 3])
    with suppress(FileNotFoundError):
        assert after(lambda: any_store.delete("job/a.json")) == [1, 2, 3]


def test_nothing_is_written_into_a_deleted_folder(any_store):
    any_store.make_folder("job")
    any_store.delete_folder("job")
    with pytest.raises(FileNotFoundError):
        any_store.write("job/a.json", b"[]")
    assert not any_store.exists("job/a.json")

"""Which of a corpus's files a result folder has no current results for."""

import os
from dataclasses import replace
from itertools import accumulate
from typing import Any

from mgtscore.corpus import Corpus
from mgtscore.corpus.files import InputFile
from mgtscore.corpus.locations import is_uri, shown
from mgtscore.corpus.output_folder import OutputFolder, result_name
from mgtscore.errors import InputError
from mgtscore.handover import ahead
from mgtscore_cli.backend import digest

_READERS = 16


def origin_of(file: InputFile, corpus: Corpus) -> dict[str, Any]:
    return {
        "input": shown(file.location) if is_uri(file.location) else os.path.normpath(file.location),
        "size": file.size,
        "modified": file.modified,
        "options": digest(corpus.options),
    }


def outstanding(corpus: Corpus, folder: OutputFolder) -> list[InputFile]:
    present = folder.results()

    def noted(relative: str) -> Any:
        return folder.origin(relative) if result_name(relative) in present else None

    def unless_done(file: InputFile) -> InputFile | None:
        own = origin_of(file, corpus)
        # The folder that holds all the inputs moves as a corpus grows, and a result stays put.
        endings = accumulate(reversed(own["input"].split("/")), lambda end, name: f"{name}/{end}")
        for relative in dict.fromkeys([file.relative, *endings]):
            if (found := noted(relative)) and found["input"] == own["input"]:
                return None if found == own else replace(file, relative=relative)
        if not (found := noted(file.relative)):
            return file
        if is_uri(found["input"]) or os.path.exists(found["input"]):  # noqa: PTH110
            raise InputError(
                f"In {folder.name}, {file.relative} has the results of {found['input']}.",
                "Choose another output, or give the folder that holds both inputs.",
            )
        return None if found | {"input": own["input"]} == own else file  # The corpus has moved.

    return list(filter(None, ahead(unless_done, corpus.inputs, _READERS)))

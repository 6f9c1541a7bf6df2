"""Sizes that the clients and the gateway agree on."""

MAX_DOCUMENT_BYTES = 8 * 2**20
"""A longer text, in UTF-8, becomes an error row. A long novel has about 3 MiB."""

BATCH_BYTES = 2**20
"""Where clients cut a batch. One larger document travels alone."""

MAX_MESSAGE_BYTES = 32 * 2**20
"""The largest gRPC message, with room for the largest document and its other columns."""

MAX_BATCH_DOCUMENTS = 2**16
"""The most documents in one online batch: more than fit in BATCH_BYTES."""

MAX_UPLOAD_BYTES = 2**40
"""The most that one job may upload, uncompressed, unless the server says otherwise."""

"""Reads a program's data without blocking its event loop."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

from mgtscore.client import outgoing
from mgtscore.corpus import ReadOptions, batch_of, cut_by_bytes
from mgtscore.limits import BATCH_BYTES

T = TypeVar("T")


async def batches(data: object, options: ReadOptions) -> AsyncIterator[pa.RecordBatch]:
    if isinstance(data, AsyncIterable):
        rows = 0
        async for items in _groups(data):
            for batch in cut_by_bytes([batch_of(items, rows, options)], BATCH_BYTES):
                rows += batch.num_rows
                yield batch
        return
    # A thread of its own: an iterator that waits would hold one of the loop's few.
    reader, loop = ThreadPoolExecutor(1), asyncio.get_running_loop()
    feed = outgoing.Feed(data, options)
    try:
        while (batch := await loop.run_in_executor(reader, next, feed.batches, None)) is not None:
            yield batch
    finally:
        feed.close()
        reader.shutdown(wait=False)


async def _groups(items: AsyncIterable[object]) -> AsyncIterator[list[object]]:
    """Whatever has arrived, as soon as anything has."""
    queue: asyncio.Queue[object] = asyncio.Queue(outgoing.LIVE_ITEMS)
    end = object()

    async def fill() -> Exception | None:
        error = None
        try:
            async for item in items:
                await queue.put(item)
        except Exception as raised:
            error = raised
        await queue.put(end)
        return error

    filling = asyncio.create_task(fill())
    try:
        while (first := await queue.get()) is not end:
            arrived = [first, *(queue.get_nowait() for _ in range(queue.qsize()))]
            if arrived[-1] is end:
                queue.put_nowait(arrived.pop())
            yield arrived
        if error := await filling:
            raise error
    finally:
        filling.cancel()


def blocking(items: AsyncIterator[T], loop: asyncio.AbstractEventLoop) -> Iterator[T]:
    """The items, for a thread other than the loop's."""

    async def take() -> T | None:
        return await anext(items, None)

    while (item := asyncio.run_coroutine_threadsafe(take(), loop).result()) is not None:
        yield item

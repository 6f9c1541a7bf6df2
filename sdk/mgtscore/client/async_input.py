"""Reads a program's data without blocking its event loop."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import closing
from typing import TypeVar

import pyarrow as pa

from mgtscore.client import outgoing
from mgtscore.corpus import ReadOptions

T = TypeVar("T")


async def batches(data: object, options: ReadOptions) -> AsyncIterator[pa.RecordBatch]:
    if isinstance(data, AsyncIterable):
        gathered = outgoing.Gathered(options)
        async for items in _groups(data):
            for batch in gathered.batches(items):
                yield batch
        return
    with closing(outgoing.Feed(data, options)) as feed:
        while (batch := await asyncio.to_thread(next, feed.batches, None)) is not None:
            yield batch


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

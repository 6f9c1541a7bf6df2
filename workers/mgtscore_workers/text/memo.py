"""Rewrites a text token by token."""

from collections.abc import Iterable, Iterator

from mgtscore_workers.memo import Memo


class TokenRewriter(Memo[str]):
    def each(self, tokens: Iterable[str]) -> Iterator[str]:
        """Those that become empty are dropped."""
        return filter(None, map(self.__getitem__, tokens))

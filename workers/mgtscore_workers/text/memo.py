"""Rewrites a text token by token, remembering tokens, since few in a corpus are new."""

from collections.abc import Callable, Iterable, Iterator

_MAX_ENTRIES = 200_000
_MAX_TOKEN_LENGTH = 64


class TokenRewriter(dict[str, str]):
    """Applies a pure function to tokens, and drops those that become empty.

    A hit costs one dictionary lookup and no Python call. Threads may share an instance: a race
    at worst computes an entry twice.
    """

    def __init__(self, rewrite_token: Callable[[str], str]) -> None:
        self._rewrite_token = rewrite_token

    def each(self, tokens: Iterable[str]) -> Iterator[str]:
        return filter(None, map(self.__getitem__, tokens))

    def __missing__(self, token: str) -> str:
        rewritten = self._rewrite_token(token)
        if len(token) <= _MAX_TOKEN_LENGTH:
            if len(self) >= _MAX_ENTRIES:
                self.clear()
            self[token] = rewritten
        return rewritten

"""Redis as a cache of encodings. Losing it costs time, never results."""

"""N-grams and stylometric counts under a linear model or trees. Scoring needs only NumPy."""

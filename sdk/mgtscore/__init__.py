"""Score corpora for machine-generated text."""

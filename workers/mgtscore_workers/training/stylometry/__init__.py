"""The recipe `ngram-stylometry`: classical classifiers over n-grams and six counts."""

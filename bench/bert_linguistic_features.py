"""PAN's figures for BERT with linguistic features, beside its paper's.

python bench/bert_linguistic_features.py DATA WORK [--backbone NAME] [--sample SHARE] ...
"""

from pan_recipes import reproduce

PUBLISHED = 0.976, 0.877, 0.959, 0.934, 0.940, 0.937

if __name__ == "__main__":
    reproduce(__doc__, "bert-linguistic-features", "comparative", PUBLISHED)

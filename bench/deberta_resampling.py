"""PAN's figures for an encoder trained with per-epoch resampling, beside the DeBERTa paper's.

python bench/deberta_resampling.py DATA WORK [--backbone NAME] [--sample SHARE] ...
"""

from pan_recipes import reproduce

PUBLISHED = 0.627, 0.660, 0.590, 0.442, 0.433, 0.555

if __name__ == "__main__":
    reproduce(__doc__, "deberta-resampling", "deberta", PUBLISHED)

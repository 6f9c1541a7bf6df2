"""Which texts over 50 words an English model leaves undecided, and what deciding that costs.

python bench/undecided.py CORPUS --by COLUMN...
"""

import argparse
import time
from collections import Counter, defaultdict

from mgtscore.corpus import Corpus, ReadOptions
from mgtscore_workers.detectors.scope import find_doubt
from mgtscore_workers.text import preprocess


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--by", nargs="*", default=[])
    parser.add_argument("--over", type=int, default=50, help="Count only texts of more words.")
    options = parser.parse_args()
    reasons, seconds = defaultdict(Counter), 0
    for batch in Corpus([options.corpus], ReadOptions(extra_columns=options.by)):
        for row in batch.to_pylist():
            text = preprocess(row["text"] or "", "repair")
            if len(text.split()) > options.over:
                started = time.process_time()
                doubt = find_doubt(text, ["en"])
                seconds += time.process_time() - started
                for group in {(), tuple(str(row[column]) for column in options.by)}:
                    reasons[group][doubt and doubt.reason.partition(":")[0]] += 1
    for group, counts in sorted(reasons.items()):
        total = counts.total()
        found = {reason: count for reason, count in counts.most_common() if reason}
        print(f"{' '.join(group) or 'all':28} {1 - counts[None] / total:7.2%} of {total:,}", found)
    print(f"{1000 * seconds / reasons[()].total():.3f} ms a text")


if __name__ == "__main__":
    main()

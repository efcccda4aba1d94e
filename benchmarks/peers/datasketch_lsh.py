"""MinHash LSH over character 4-grams, confirmed at a Jaccard similarity of 0.7. It prints which rows it drops."""

import json
import re
import sys
from pathlib import Path

from datasketch import MinHash, MinHashLSH

texts = [
    re.sub(r"[^\w ]", "", json.loads(line)["query"].lower()) for line in Path(sys.argv[1]).read_text().splitlines()
]
shingles = [{text[n : n + 4].encode() for n in range(len(text) - 3)} for text in texts]
index, dropped = MinHashLSH(num_perm=128, params=(16, 8)), []
for number, (own, minhash) in enumerate(zip(shingles, MinHash.generator(shingles, num_perm=128), strict=True)):
    if any(len(own & shingles[other]) >= 0.7 * len(own | shingles[other]) for other in index.query(minhash)):
        dropped.append(number)
    else:
        index.insert(number, minhash, check_duplication=False)
print(dropped)

"""Presidio's batch mode on every text of some JSON lines. It prints them with what it found blanked out."""

import json
import sys
from pathlib import Path

import tldextract
from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine

tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)  # It would fetch a list.

texts = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
results = BatchAnalyzerEngine(AnalyzerEngine()).analyze_iterator(texts, language="en", batch_size=64)
for text, found in zip(texts, results, strict=True):
    for span in found:
        text = text[: span.start] + " " * (span.end - span.start) + text[span.end :]
    print(json.dumps(text))

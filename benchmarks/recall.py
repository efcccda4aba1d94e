"""Scores a redaction against Presidio's labelled texts."""

import gzip
import json
import re

from harness import DATA

STRUCTURED = {"CREDIT_CARD", "PHONE_NUMBER", "EMAIL_ADDRESS", "IBAN_CODE", "US_SSN", "IP_ADDRESS"}
DIRECT = STRUCTURED | {"PERSON", "STREET_ADDRESS", "US_DRIVER_LICENSE"}
GENERIC = {"street", "road", "avenue", "lane", "drive", "apt", "suite", "unit", "box", "com", "org", "net", "example"}


def load(name):
    return json.loads(gzip.decompress((DATA / name).read_bytes()))


def held_out_samples():
    """The rules were tuned on the others."""
    return load("pii-presidio/texts.json.gz")[1::2]


def words(text):
    return set(re.findall(r"[^\W\d_]{3,}|\d{4,}", text.lower())) - GENERIC


def scores(samples, outputs):
    """An identifier is caught when neither it nor any word that only it has is left."""
    caught, kept = [], []
    for sample, output in zip(samples, outputs, strict=True):
        harmless = list(sample["full_text"])
        for span in sample["spans"]:
            harmless[span["start_position"] : span["end_position"]] = " " * len(span["entity_value"])
        harmless, left = words("".join(harmless)), words(output)
        kept += [word in left for word in harmless]
        values = ((span["entity_type"], span["entity_value"]) for span in sample["spans"])
        caught += [(kind, value not in output and not (words(value) - harmless) & left) for kind, value in values]
    direct, structured = ([gone for kind, gone in caught if kind in kinds] for kinds in (DIRECT, STRUCTURED))
    return f"direct {share(direct)}, structured {share(structured)}, harmless words lost {share([not k for k in kept])}"


def share(hits):
    return f"{sum(hits) / len(hits):.1%} ({sum(hits)} of {len(hits)})"

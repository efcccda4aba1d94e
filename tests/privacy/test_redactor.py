import json
import re
from pathlib import Path

import pytest
from stdnum import luhn

from gatewright.privacy import PrivacySettings, Redactor
from kit import cli, configure, everything_written, recorded, refused, write_jsonl

REDACTOR = Redactor(b"test key")


def clean(text):
    return REDACTOR.redact({"query": text})["query"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Write to {}.", "o'neil+shop@mail.example.co.uk"),
        ("Call {} after six", "+44 20 7946 0958"),
        ("My number: {}", "(202) 555-0147"),
        ("Charge {} please", "4111 1111 1111 1111"),
        ("Pay into {}", "DE89 3704 0044 0532 0130 00"),
        ("Ring {}", "+44\u00a020\u00a07946\u20110958"),
        ("SSN {}", "078-05-1120"),
        ("My passport number is {}", "X1234567"),
        ("It came from {}.", "8.8.4.4"),
        ("It came from {}", "2a00:1450:4001:81c::200e"),
        ("I was born on {}.", "April 5, 1990"),
        ("Use the key {}", "sk-" + "a1B2" * 8),
        ("Server=db;User Id=sa;Password={};", "p4ss!tulip"),
        ("postgres://app:{}@db/shop", "hunter2222"),
        ("Authorization: Bearer {}", "abc123DEF456ghi789"),
        ("Please tell {} that it is late.", "Ines Okafor"),
        ("my name is {} and my card is lost", "priya raman"),
        ("hi this is {}", "kevin"),
        ("Ship it to {}, thanks", "412 Rose Drive"),
        ("i moved to {} last week", "12 elm street"),
    ],
)
def test_what_is_removed(text, value):
    out = clean(text.format(value))
    assert not [
        word
        for word in re.findall(r"\w{4,}", value)
        if word in out and word not in ("example", "Street", "street", "April")
    ]
    assert out.startswith(text.partition("{}")[0]) and clean(out) == out


@pytest.mark.parametrize(
    "text",
    [
        "Order ORD-20270104-17, item 4085550123, costs $1,250.50",
        "Fly from New York to Seattle on 2024-05-20 at 11:30, flight HAT136",
        "id 123e4567-e89b-12d3-a456-426614174000 at 1767225600000 and 2027-01-04T10:00:00Z",
        "call get_reservation_details for gift_card_7815826",
        "can i get a refund for the kettle i ordered 3 days ago",
        "I made a transfer from France 2 days ago.",
        "Visa and Mastercard, can I get them both?",
    ],
)
def test_what_is_left_alone(text):
    assert clean(text) == text


def test_one_value_gets_one_stand_in_at_every_depth():
    address = "buyer@example.com"
    row = recorded(
        "c",
        ("notify", {"to": address}),
        query=f"Mail {address.upper()}",
        error=f"No {address}",
        metadata={address: [1]},
    )
    out = json.dumps(REDACTOR.redact(row))
    assert (
        "buyer" not in out.lower()
        and len(found := re.findall(r"\w+@example\.invalid", out)) == 4
        and len(set(found)) == 1
    )


def test_what_is_learnt_in_one_place_is_removed_everywhere_but_from_everyday_words_and_codes():
    user = {"first_name": "Mia", "last_name": "Brown", "dob": "1990-04-05", "phone": "202-555-0147"}
    out = REDACTOR.redact_by_rule(
        {"user": user, "text": "mia_brown_3668 (miabrown), 2025550147, flies to MIA with a brown bag"}
    )
    first, last, phone = (out["user"][key].lower() for key in ("first_name", "last_name", "phone"))
    assert (
        out["text"] == f"{first}_{last}_3668 ({first}{last}), {phone.replace('-', '')}, flies to MIA with a brown bag"
    )
    assert re.fullmatch(r"18\d\d-\d\d-\d\d", out["user"]["dob"]) and re.fullmatch(r"999-\d{3}-\d{4}", phone)


def test_a_bare_answer_is_read_with_the_question_before_it():
    def answer(question, text):
        return REDACTOR.redact([{"role": "assistant", "content": question}, {"role": "user", "content": text}])[1][
            "content"
        ]

    assert answer("What are the last four digits of your SSN?", "4417") != "4417"
    assert answer("What is your order number?", "4417") == "4417"
    assert "summer" not in answer("May I have your full name?", "summer field")


def test_stand_ins_keep_their_shape_and_depend_on_the_key():
    card = {"card_number": 4111111111111111}
    out = REDACTOR.redact_by_rule(card)["card_number"]
    assert (
        isinstance(out, int)
        and luhn.is_valid(str(out))
        and out != Redactor(b"other").redact_by_rule(card)["card_number"]
    )


def test_users_add_patterns_keys_and_a_keep_list():
    settings = PrivacySettings(patterns=[r"MRN-\d+"], keys=["diagnosis"], keep=["help@shop.example"])
    out = Redactor(b"k", settings).redact_by_rule({"text": "MRN-88231 help@shop.example", "Diagnosis": "asthma"})
    assert "88231" not in out["text"] and "help@shop.example" in out["text"] and out["Diagnosis"] != "asthma"


def test_without_the_model_nothing_is_written():
    configure(privacy={"model": "nowhere"})
    assert "dslim/distilbert-NER" in refused(
        "curate", "support", write_jsonl("q.jsonl", [{"query": "I am Ines Okafor"}])
    )
    assert "Okafor" not in everything_written("q.jsonl")


def test_the_key_is_private_and_outside_git():
    cli("redact", write_jsonl("q.jsonl", [{"query": "a@b.example"}]))
    assert Path(".gatewright").stat().st_mode & 0o077 == 0 and Path(".gatewright/.gitignore").read_text() == "*\n"

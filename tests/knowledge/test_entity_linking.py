"""Symbols and stop words in concept names, and the matching rules of stored knowledge."""

from pathlib import Path

import pytest

from sensegraft import Knowledge
from sensegraft.knowledge.browse import find_concept
from sensegraft.knowledge.entity_linking import find_mentions
from sensegraft.knowledge.normalization import normalize_concept

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIXTURE_TEXT = "For €5 or $5: pH > 7, pH < 7, 25% copper, and IT."


def find_spans(knowledge, text):
    return [text[start:end] for start, end, _ in find_mentions(text, knowledge.lexicon).concepts]


@pytest.mark.parametrize(
    ("term", "matching_texts", "other_texts"),
    [
        ("pH < 7", ["pH < 7", "PH<7", "pH ＜ 7"], ["pH > 7", "pH 7", "pH ≤ 7", "pH <= 7"]),
        ("pH 7", ["pH 7", "pH = 7"], ["pH < 7", "pH != 7", "pH ≠ 7"]),
        ("age ≥ 65", ["age≥65", "ages >= 65", "age ⩾ 65"], ["age > 65", "age ≤ 65"]),
        ("$9", ["$9", "$ 9"], ["€9", "£9", "9", "-$9", "$9.50"]),
        ("-$9", ["-$9", "−$9"], ["$9"]),
        ("25%", ["25%", "25 %"], ["25", "25°", "25‰"]),
        ("40 °C", ["40°C", "40℃"], ["40 °F", "40 C"]),
        ("x < -2", ["x<-2", "x < −2"], ["x < 2"]),
        ("assets + debts", ["assets+debts"], ["assets - debts", "assets × debts"]),
        ("5 ± 1", ["5 +/- 1"], ["5 + 1"]),
        ("€", ["€"], ["$"]),
        (".25 g", [".25 g", "0.25 g"], ["25 g", "-.25 g", "1.25 g"]),
        ("25 g", ["25 g"], [".25 g", "–25 g", "2⁵ g", "2^25 g", "[-25 g]"]),
        ("r > -.3", ["r>-.3", "r > –0.3"], ["r > .3", "r > -3"]),
        ("2⁸", ["2⁸", "2^8", "2^{8}", "2⁺⁸"], ["28", "2 8", "2⁻⁸", "2₈"]),
        ("10^-6", ["10⁻⁶", "10^−6", "10^(–6)"], ["10⁶", "10-6"]),
        ("2ⁿ", ["2^n"], ["2n"]),
        ("H₂O", ["H2O", "H₂O"], ["HO"]),
        ("9 m²", ["9 m2", "9 m²"], ["9 m"]),
        ("–8", ["-8", "–8", "−8", "－8"], ["8", "3–8", "3 – 8"]),
        ("3–8", ["3–8", "3-8", "3 – 8"], ["3 –8", "38"]),
        ("–$9", ["-$9", "–$9"], ["$9"]),
        ("2¾", ["2¾", "2 ¾", "2 3/4", "2³⁄₄"], ["23/4", "23⁄4", "¾", "-2¾"]),
        ("¾", ["3/4", "3⁄4", "¾"], ["2¾", "-¾"]),
        ("<Tea_urn>", ["tea urns"], ["tea"]),
    ],
)
def test_symbols_distinguish_terms(term, matching_texts, other_texts):
    knowledge = Knowledge.from_facts([(term, "IsA", "zzz")])
    for text in matching_texts:
        assert find_spans(knowledge, f"It is {text} now.") == [text]
    for text in other_texts:
        assert find_spans(knowledge, f"It is {text} now.") == []
    name = normalize_concept(term)
    assert normalize_concept(name) == name


def test_symbols_distinguish_relations():
    knowledge = Knowledge.from_facts([("tea", "price ($)", "5"), ("tea", "price (€)", "5")])
    assert sorted(knowledge.relations) == ["price ($)", "price (€)"]


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("IT", "Is it for IT staff?", ["IT"]),
        ("the US", "Tell us about the US.", ["US"]),
        ("May", "May I sow it in May? You may.", ["May"]),
        ("down", "Down.", ["Down"]),
        ("down", "Sit down.", []),
        ("A", "A", ["A"]),
        ("I", "Then I left.", []),
    ],
)
def test_stop_word_matches_as_a_name_or_as_the_whole_text(term, text, expected):
    assert find_spans(Knowledge.from_facts([("zzz", "IsA", term)]), text) == expected


def test_format_1_keeps_its_matches_when_saved_filtered_or_merged(tmp_path):
    released = Knowledge.load(FIXTURES / "knowledge-format-1")
    assert {fact.object for fact in released.iter_facts()} == {"5", "ph_7", "25_copper", "it"}
    assert released.lexicon.get_name(find_concept(released, "pH < 7")) == "ph_7"
    released.save(tmp_path / "saved")
    merged = Knowledge.build([released, Knowledge.from_facts([("cat", "eats", "fish")])])
    for knowledge in (released, Knowledge.load(tmp_path / "saved"), merged, merged.select_relations(drop=["eats"])):
        assert find_spans(knowledge, FIXTURE_TEXT) == ["5", "5", "pH > 7", "pH < 7", "25% copper"]


@pytest.mark.parametrize("term", ["pH > 9", "WHO", ".5 g", "2⁸", "–8", "2¾"])
def test_term_that_format_1_cannot_match_upgrades_the_merged_knowledge(term):
    merged = Knowledge.build([FIXTURES / "knowledge-format-1", Knowledge.from_facts([("lye", "has", term)])])
    assert find_spans(merged, f"Try {term}.") == [term]


def test_format_2_matches_symbols():
    assert find_spans(Knowledge.load(FIXTURES / "knowledge-format-2"), FIXTURE_TEXT) == [
        "$5",
        "pH < 7",
        "25% copper",
        "IT",
    ]


@pytest.mark.parametrize("text", ["See Fig.4", "Wait...4", "Pages 2–4", "As shown (above).4"])
def test_punctuation_before_a_number_is_not_part_of_it(text):
    assert find_spans(Knowledge.from_facts([("4", "IsA", "zzz")]), text) == ["4"]


def test_linking_version_1_keeps_its_number_rules():
    facts = [(name, "IsA", "zzz") for name in ("5", "103", "1⁄2")]
    knowledge = Knowledge.from_facts(facts, linking_version=1)
    assert knowledge.lexicon.linking_version == 1
    assert find_spans(knowledge, "Take .5 or –5 or 10³ or 2^5.") == ["5", "5", "10³", "5"]

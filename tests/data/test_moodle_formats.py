"""Aiken, GIFT and Moodle XML."""

import pytest

from sensegraft import InputError, load_questions

AIKEN = """Which gas do plants absorb?
A. oxygen
B. carbon dioxide
ANSWER: B
A. Volta invented
the first what?

a) battery
b) B. subtilis culture
Answer: a
"""
GIFT = r"""// exported for the spring term
$CATEGORY: $course$/top/Physics

::Units\: force::[html]<p>Force is in <b>kg</b>&nbsp;m/s<sup>2</sup>.</p><p>Its name\:</p>{
    ~<p>joule</p>#That is energy.
    // a comment between options
    =<p>newton</p>#Yes.
    ~%50%[plain]dyne <cgs>
    ####See chapter 2 = forces.
}

If x<y, then y {~\= x =%100%> x ~%-25%in \{x\}} holds.\nC\:\\new

$CATEGORY: Other
Ice is denser than water.{F#No.#Yes.}

Steam is a gas. {TRUE}
"""
MOODLE_XML = """<?xml version="1.0" encoding="{encoding}"?>
<quiz>
<!-- question: 0 -->
<question type="category"><category><text>$course$/top/Food</text></category></question>
<question type="multichoice">
  <name><text>Drinks</text></name>
  <questiontext format="html">
    <text><![CDATA[<style>p {{}}</style><p dir="ltr">What does a caf&eacute;
      serve?<br><img src="@@PLUGINFILE@@/cup.png" alt="a cup"></p>]]></text>
    <file name="cup.png" encoding="base64">AAAA</file>
  </questiontext>
  <generalfeedback format="html"><text>Think of beans.</text></generalfeedback>
  <idnumber>food-1</idnumber>
  <single>true</single>
  <answer fraction="-33.3" format="html"><text>&lt;p&gt;nuts &amp;amp; bolts&lt;/p&gt;</text></answer>
  <answer fraction="50" format="plain_text"><text>&lt;thé&gt;</text></answer>
  <answer fraction="100"><text><b>coffee</b></text><feedback><text>Yes.</text></feedback></answer>
</question>
<question type="truefalse">
  <questiontext format="moodle_auto_format"><text>Tea is a bean.</text></questiontext>
  <answer fraction="0"><text>true</text></answer>
  <answer fraction="100"><text>false</text></answer>
</question>
</quiz>
"""


@pytest.fixture
def load_text(tmp_path):
    def load_text(filename, text, encoding="utf-8"):
        (tmp_path / filename).write_bytes(text.encode(encoding))
        return load_questions(tmp_path / filename)

    return load_text


def get_contents(questions):
    return [(question.question, question.options, question.answer) for question in questions]


def create_quiz(question_type, *fractions):
    answers = "".join(f'<answer fraction="{fraction}"><text>{fraction}</text></answer>' for fraction in fractions)
    return (
        f'<quiz><question type="{question_type}"><name><text>Q</text></name>'
        f"<questiontext><text>Why?</text></questiontext>{answers}</question></quiz>"
    )


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16"), ("\r", "utf-8-sig")])
def test_aiken(load_text, newline, encoding):
    assert get_contents(load_text("quiz.txt", AIKEN.replace("\n", newline), encoding)) == [
        ("Which gas do plants absorb?", ["oxygen", "carbon dioxide"], 1),
        ("A. Volta invented\nthe first what?", ["battery", "B. subtilis culture"], 0),
    ]


@pytest.mark.parametrize(("filename", "newline"), [("quiz.gift", "\n"), ("quiz.txt", "\r\n")])
def test_gift(load_text, filename, newline):
    questions = load_text(filename, GIFT.replace("\n", newline))
    assert get_contents(questions) == [
        ("Force is in kg m/s^2.\nIts name:", ["joule", "newton", "dyne <cgs>"], 1),
        ("If x<y, then y _____ holds.\nC:\\new", ["= x", "> x", "in {x}"], 1),
        ("Ice is denser than water.", ["True", "False"], 1),
        ("Steam is a gas.", ["True", "False"], 0),
    ]
    assert [question.columns["category"] for question in questions] == ["$course$/top/Physics"] * 2 + ["Other"] * 2
    assert questions[0].columns["title"] == "Units: force"


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_moodle_xml(load_text, encoding):
    questions = load_text("quiz.xml", MOODLE_XML.format(encoding=encoding), encoding)
    assert get_contents(questions) == [
        ("What does a café serve?\na cup", ["nuts & bolts", "<thé>", "coffee"], 2),
        ("Tea is a bean.", ["True", "False"], 1),
    ]
    assert (questions[0].id, questions[0].columns["category"]) == ("food-1", "$course$/top/Food")


def test_a_description_is_skipped_with_a_warning(load_text, caplog):
    assert len(load_text("quiz.gift", "Read each statement.\n\nSteam is a gas.{T}")) == 1
    assert "line 1: skipped a description" in caplog.text


def test_a_directory_includes_text_and_xml_files_only_if_they_hold_questions(tmp_path):
    files = {"a.txt": AIKEN, "b.txt": GIFT, "c.xml": create_quiz("multichoice", 0, 100)}
    for filename, text in (files | {"LICENSE.txt": "Free to use.", "manifest.xml": "<manifest/>"}).items():
        (tmp_path / filename).write_text(text)
    assert len(load_questions(tmp_path)) == 7


def test_a_table_in_a_txt_file_is_not_detected_as_gift(load_text):
    assert load_text("quiz.txt", "question\tA\tB\nWhich set?\t{T}\t{F}\n")[0].options == ["{T}", "{F}"]


@pytest.mark.parametrize(
    ("filename", "text", "message"),
    [
        ("a.txt", AIKEN + "Why?\nA. x\nB. y\n", "line 11 has no ANSWER line"),
        ("a.txt", "Why?\nA. x\nB. y\nHow?\nA. x\nB. y\nANSWER: A", "line 4: expected option C or an ANSWER"),
        ("a.txt", AIKEN + "Why?\nA. x\nB. y\nANSWER: A, B", "line 11: this is a multi-select"),
        ("a.txt", AIKEN + "Why?\nANSWER: because", "line 12: .* free-text"),
        ("a.txt", "Why?\nA. x\nB. y\nANSWER: C", "line 1: the answer 'C' names none"),
        ("a.gift", "So.{T}\n\nWhich?{~%50%x ~%50%y ~z}", "line 3: this is a multi-select"),
        ("a.gift", "Which?{=x =y ~z}", "multi-select"),
        ("a.gift", "Who?{=Ann =Anne}", "free-text"),
        ("a.gift", "When?{#1900:5}", "free-text"),
        ("a.gift", "Discuss.{}", "free-text"),
        ("a.gift", "Match.{=a -> 1 =b -> 2}", "matching"),
        ("a.gift", "So.{T}\nNot so.{F}", "exactly one pair of braces"),
        ("a.gift", "Which?{x ~y =z}", "has no marker"),
        ("a.gift", 'Which?{=<img src\\="x.png"> ~y ~z}', "an option has no text"),
        ("a.xml", create_quiz("multichoice", 50, 50.0, 0), r"question 1 \('Q'\): this is a multi-select"),
        ("a.xml", create_quiz("shortanswer", 100), "free-text"),
        ("a.xml", create_quiz("ddwtos"), "Moodle 'ddwtos' question"),
        ("a.xml", create_quiz("multichoice", "all", 0), "'all' is not a number"),
        ("a.xml", "<quiz><question>", "not well-formed XML"),
        ("a.xml", "<html/>", "not <quiz>"),
        ("a.xml", '<!DOCTYPE quiz [<!ENTITY a "b">]><quiz>&a;</quiz>', "entity declarations are not allowed"),
    ],
)
def test_invalid_and_unsupported_items_are_rejected(load_text, filename, text, message):
    with pytest.raises(InputError, match=message):
        load_text(filename, text)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("Steps:<ol><li>mix</li><li><p>bake</p></li></ol>", "Steps:\n1. mix\n2. bake"),
        ('<ol type="I" start="3"><li>mix<li>bake<li value="9">eat</ol>', "III. mix\nIV. bake\nIX. eat"),
        ('<ol style="list-style-type: lower-alpha"><li>x<ul><li>y</li></ul></li><li>z</li></ol>', "a. x\ny\nb. z"),
        ("The 3<sup>rd</sup> is 2<sup>n-1</sup> in CO<sub>2</sub>", "The 3rd is 2^(n-1) in CO2"),
        ("e<sup>x<sup>2</sup></sup>", "e^(x^2)"),
    ],
)
def test_html_list_numbers_and_superscripts_are_kept(load_text, html, expected):
    quiz = create_quiz("multichoice", 0, 100).replace("Why?", f"<![CDATA[{html}]]>")
    assert load_text("quiz.xml", quiz)[0].question == expected


def test_an_image_without_alternative_text_is_omitted_with_a_warning(load_text, caplog):
    load_text("quiz.xml", MOODLE_XML.format(encoding="UTF-8"))
    assert not caplog.text
    load_text("quiz.xml", create_quiz("multichoice", 0, 100).replace("Why?", 'Why?<img src="map.png" alt=""/>'))
    assert "quiz.xml, question 1 ('Q'): omitted an <img>" in caplog.text
    load_text("quiz.gift", "So.{T}\n\nWhich?{=this <img> ~that}")
    assert "quiz.gift, line 3: omitted an <img>" in caplog.text


AIKEN_ITEM = "Why?\nA. x\nB. y\nANSWER: B\n"


@pytest.mark.parametrize(
    ("feedback", "has_warning"),
    [
        ("Explanation: y holds,\nand x does not.\n\n", False),
        ("\nRATIONALE: y holds.\n\n", False),
        ("Feedback: y holds.\n", False),
        ("See chapter 2.\n\n", True),
    ],
)
def test_aiken_feedback_is_skipped(load_text, caplog, feedback, has_warning):
    assert get_contents(load_text("quiz.txt", (AIKEN_ITEM + feedback) * 2)) == [("Why?", ["x", "y"], 1)] * 2
    assert ("line 5: skipped" in caplog.text) == has_warning


@pytest.mark.parametrize(
    ("prefix", "message"),
    [
        ("Week 2\nName:\n\n", "line 1: 'Week 2' could be a title or a passage"),
        (AIKEN_ITEM + "\nAnn left early.\n\n", "line 6: 'Ann left early.' could be a title or a passage"),
        (AIKEN_ITEM + "Feedback: y holds,\nand x does not.\n", "line 5: the end of the feedback"),
    ],
)
def test_ambiguous_text_before_an_aiken_question_is_rejected(load_text, prefix, message):
    with pytest.raises(InputError, match=message):
        load_text("quiz.txt", prefix + AIKEN_ITEM)


def test_a_multiline_aiken_question_has_a_warning_only_directly_after_an_answer(load_text, caplog):
    for separator, has_warning in (("\n", False), ("", True)):
        questions = load_text("quiz.txt", f"{AIKEN_ITEM}{separator}Ann left.\n{AIKEN_ITEM}")
        assert questions[1].question == "Ann left.\nWhy?"
        assert ("as the start of a question" in caplog.text) == has_warning

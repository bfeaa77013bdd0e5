"""Moodle XML: a `<quiz>` element with one `<question>` element per item."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, tostring

from defusedxml import DefusedXmlException, ElementTree

from sensegraft.data.formats.moodle_items import convert_to_plain_text, create_item_values, log_skipped_description
from sensegraft.data.question_types import FREE_TEXT, MULTI_SELECT, create_question_type_error
from sensegraft.data.records import Record
from sensegraft.errors import InputError, add_error_context, format_value

_SUPPORTED_TYPES = ("multichoice", "truefalse")
_TYPE_NAMES = {
    **dict.fromkeys(("calculated", "calculatedsimple", "essay", "numerical", "shortanswer"), FREE_TEXT),
    **dict.fromkeys(("multichoiceset", "oumultiresponse"), MULTI_SELECT),
}


def read_moodle_xml_records(data: bytes, location: str) -> Iterator[Record]:
    category, number = "", 0
    for element in _parse_quiz(data).iter("question"):
        question_type = element.get("type")
        if question_type == "category":
            category = element.findtext("category/text", "").strip()
            continue
        number += 1
        title = element.findtext("name/text", "").strip()
        item_location = f"question {number}" + (f" ({format_value(title, 40)})" if title else "")
        full_location = f"{location}, {item_location}"
        if question_type == "description":
            log_skipped_description(full_location)
            continue
        with add_error_context(item_location):
            if question_type not in _SUPPORTED_TYPES:
                raise create_question_type_error(_TYPE_NAMES.get(str(question_type), f"Moodle {question_type!r}"))
            question = _get_text(element.find("questiontext"), full_location)
            options = [_parse_option(answer, question_type, full_location) for answer in element.findall("answer")]
            values = create_item_values(question, options, title=title, category=category)
        yield Record(full_location, {"id": element.findtext("idnumber", "").strip(), **values})


def _parse_quiz(data: bytes) -> Element:
    try:
        root = ElementTree.fromstring(data.lstrip())
    except DefusedXmlException:
        raise InputError("XML entity declarations are not allowed. Remove the DOCTYPE declaration.") from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"this is not well-formed XML in its declared encoding ({error}). "
            "Export it from Moodle again, or correct it and save it as UTF-8."
        ) from None
    if root.tag != "quiz":
        raise InputError(f"the root element is <{root.tag}>, not <quiz>. Export the questions as Moodle XML.")
    return root


def _parse_option(answer: Element, question_type: str | None, location: str) -> tuple[str, float]:
    text, fraction = _get_text(answer, location), answer.get("fraction", "0")
    try:
        return text.capitalize() if question_type == "truefalse" else text, float(fraction)
    except ValueError:
        raise InputError(f"the fraction {format_value(fraction)} is not a number. Write a percentage: 100") from None


def _get_text(element: Element | None, location: str) -> str:
    """Return the plain text of the `<text>` child. Its HTML may be escaped, in CDATA, or child elements."""
    if element is None or (child := element.find("text")) is None:
        return ""
    if len(child):
        return convert_to_plain_text(tostring(child, encoding="unicode"), "html", location)
    return convert_to_plain_text(child.text or "", element.get("format", "moodle"), location)

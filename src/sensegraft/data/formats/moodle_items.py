"""The parts common to GIFT and Moodle XML: weighted options, descriptions and HTML text."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html.parser import HTMLParser
from string import ascii_uppercase

from sensegraft.data.question_types import MULTI_SELECT, create_question_type_error
from sensegraft.errors import InputError
from sensegraft.io.rich_text import BASELINE, SUBSCRIPT, SUPERSCRIPT, TextRun, join_text_runs

logger = logging.getLogger(__name__)

FULL_WEIGHT = 100.0
_BLOCK_TAG = re.compile("blockquote|br|div|h[1-6r]|li|ol|p|pre|table|tr|ul")
_HTML_MARKUP = re.compile(r"</\w+>|<(br|hr|img)\b[^<>]*>|&#?\w+;", re.IGNORECASE)
_MEDIA_TAGS = ("audio", "embed", "iframe", "img", "object", "svg", "video")
_ALIGNMENTS = {"sup": SUPERSCRIPT, "sub": SUBSCRIPT}
_LIST_STYLES = {"lower-alpha": "a", "upper-alpha": "A", "lower-roman": "i", "upper-roman": "I"}
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")


def create_item_values(
    question: str, weighted_options: Sequence[tuple[str, float]], *, title: str, category: str
) -> dict[str, object]:
    """Return the values of a record.

    Args:
        question: The question as plain text.
        weighted_options: The text and the percentage of each option. The correct option is the one with
            FULL_WEIGHT, or else the only one with a positive weight.
        title: The question's name in Moodle.
        category: The path of the question's category.
    """
    if not all(text for text, _ in weighted_options):
        raise InputError("an option has no text. Fill it in, or give its image alternative text.")
    count = len(weighted_options)
    labels = ascii_uppercase if count <= len(ascii_uppercase) else [str(index + 1) for index in range(count)]
    weights = {label: weight for label, (_, weight) in zip(labels, weighted_options, strict=False) if weight > 0}
    correct_labels = [label for label, weight in weights.items() if weight >= FULL_WEIGHT] or list(weights)
    if len(correct_labels) > 1:
        raise create_question_type_error(MULTI_SELECT, f"{len(correct_labels)} options are marked as correct")
    return {
        "title": title,
        "category": category,
        "question": question,
        "options": {label: text for label, (text, _) in zip(labels, weighted_options, strict=False)},
        "answer": next(iter(correct_labels), None),
    }


def log_skipped_description(location: str) -> None:
    logger.warning(
        "%s: skipped a description, which has no options. If questions need its text, copy it into them.", location
    )


def convert_to_plain_text(text: str, text_format: str, location: str) -> str:
    """Convert text in the Moodle format `html`, `moodle` (which may contain HTML), `plain` or `markdown`.

    `location` identifies the question in the warning about omitted media.
    """
    if text_format == "html" or (text_format.startswith("moodle") and _HTML_MARKUP.search(text)):
        extractor = _TextExtractor()
        extractor.feed(text)
        extractor.close()
        if extractor.omitted_tag:
            logger.warning(
                "%s: omitted an <%s> element that has no alternative text. If the question needs it, describe it "
                "in the text.",
                location,
                extractor.omitted_tag,
            )
        lines = (" ".join(line.split()) for line in join_text_runs(extractor.runs).split("\n"))
        return "\n".join(filter(None, lines))
    return text.strip()


@dataclass
class _ListCounter:
    """`numbering_type` is the `type` attribute of an `<ol>`, or None for a `<ul>`."""

    numbering_type: str | None
    next_number: int


def _get_numbering_type(attributes: Mapping[str, str]) -> str:
    style = attributes.get("style", "")
    return next((key for name, key in _LIST_STYLES.items() if name in style), attributes.get("type") or "1")


def _parse_list_number(text: str, default: int) -> int:
    return int(text) if re.fullmatch(r"-?\d{1,9}", text) else default


def _format_list_number(number: int, numbering_type: str) -> str:
    if numbering_type in ("a", "A") and 0 < number <= len(ascii_uppercase):
        label = ascii_uppercase[number - 1]
    elif numbering_type in ("i", "I") and 0 < number < 40:
        label = "X" * (number // 10) + _ROMAN_UNITS[number % 10]
    else:
        return str(number)
    return label.lower() if numbering_type.islower() else label


class _TextExtractor(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.runs: list[TextRun] = []
        self.omitted_tag: str | None = None  # a media element without alternative text
        self.raw_tag: str | None = None  # the open `pre`, `script` or `style` element
        self.alignments = [BASELINE]  # followed by one item per open `sup` or `sub` element
        self.list_counters: list[_ListCounter] = []
        self.pending_label = ""  # the number of an `li` element, which precedes its first text

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: (value or "").strip() for name, value in attrs}
        if _BLOCK_TAG.fullmatch(tag):
            self.runs.append(("\n", BASELINE))
        if tag in ("pre", "script", "style"):
            self.raw_tag = tag
        elif tag in _MEDIA_TAGS:
            self._append_text(f" {attributes.get('alt', '')} ")
            if not attributes.get("alt"):
                self.omitted_tag = tag
        elif tag in ("td", "th"):
            self._append_text(" ")
        elif tag in _ALIGNMENTS:
            if len(self.alignments) > 1:  # nested: the marker is literal text of the outermost element
                self._append_text(_ALIGNMENTS[tag])
            self.alignments.append(self.alignments[-1] or _ALIGNMENTS[tag])
        elif tag in ("ol", "ul"):
            numbering_type = _get_numbering_type(attributes) if tag == "ol" else None
            self.list_counters.append(_ListCounter(numbering_type, _parse_list_number(attributes.get("start", ""), 1)))
        elif tag == "li" and self.list_counters and (numbering_type := self.list_counters[-1].numbering_type):
            number = _parse_list_number(attributes.get("value", ""), self.list_counters[-1].next_number)
            self.list_counters[-1].next_number = number + 1
            self.pending_label += f"{_format_list_number(number, numbering_type)}. "

    def handle_endtag(self, tag: str) -> None:
        if tag == self.raw_tag:
            self.raw_tag = None
        elif tag in _ALIGNMENTS and len(self.alignments) > 1:
            self.alignments.pop()
        elif tag in ("ol", "ul") and self.list_counters:
            self.list_counters.pop()
        elif tag == "li":
            self.pending_label = ""
        if _BLOCK_TAG.fullmatch(tag):
            self.runs.append(("\n", BASELINE))

    def handle_data(self, data: str) -> None:
        if self.raw_tag in (None, "pre"):
            self._append_text(data if self.raw_tag else data.replace("\n", " "))

    def _append_text(self, text: str) -> None:
        if self.pending_label and text.strip():
            self.runs.append((self.pending_label, BASELINE))
            self.pending_label = ""
        self.runs.append((text, self.alignments[-1]))

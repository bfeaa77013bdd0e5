"""The headings that are recognized for each column role, and their normalization."""

import re
import unicodedata
from functools import lru_cache

from sensegraft.io.tables import normalize_heading

# In order of precedence.
HEADINGS = {
    role: headings.split()
    for role, headings in {
        "question": "question questionstem questiontext stem questions query prompt",
        "passage": "passage passagetext context article dialogue dialog story paragraph document transcript "
        "conversation scenario vignette text",
        "options": "options choices choice answerchoices answeroptions candidates endings alternatives answers",
        "distractors": "distractors incorrectanswers wronganswers incorrectoptions wrongoptions",
        "answer": "correctanswer rightanswer correctoption correctchoice answer answerkey answerindex answeridx "
        "correctletter answerletter correct key label goldlabel gold solution target",
        "id": "id questionid qid uid exampleid itemid",
    }.items()
}
OPTION_HEADING = re.compile(r"(option|opt|op|choice|answer|ans|ending|alternative|)([a-z]|\d{1,2})")
DISTRACTOR_HEADING = re.compile(r"(distractor|(incorrect|wrong)(answer|option|choice))([a-z]|\d{0,2})|wrong\d{1,2}")

_ROW_NUMBER_HEADING = re.compile(r"\s*(question|passage)\s*#\W*", re.IGNORECASE)
_OPTIONAL_SUFFIX = re.compile(r"(?<=.)[(\[](optional|required)[)\]]", re.IGNORECASE | re.DOTALL)
_ANNOTATION = re.compile(r"(?<=\w)\(s\)|[(\[][^()\[\]]{2,}[)\]]|\s[-–—]\s.{3,}", re.IGNORECASE | re.DOTALL)


@lru_cache(maxsize=4096)
def get_heading_key(heading: str) -> str:
    """Normalize a heading for matching. `(optional)` is ignored, and `Question #` differs from `Question`."""
    heading = unicodedata.normalize("NFKC", heading)
    if match := _ROW_NUMBER_HEADING.fullmatch(heading):
        return f"{match[1].lower()}number"
    return normalize_heading(_OPTIONAL_SUFFIX.sub("", heading))


@lru_cache(maxsize=4096)
def get_base_heading_key(heading: str) -> str:
    """Normalize a heading without its annotation: `answer1` for `Answer 1 - max 75 characters`."""
    return get_heading_key(_ANNOTATION.sub("", unicodedata.normalize("NFKC", heading)))

"""The result of answering a question, and its evidence."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal

from sensegraft.data.question import Question

Span = tuple[int, int]  # Character offsets: start, and exclusive end.


@dataclass(frozen=True)
class Fact:
    """One edge of the knowledge graph. The field names are public, in Python and in JSON.

    Attributes:
        subject: The name of the subject concept.
        relation: The name of the relation.
        object: The name of the object concept.
        weight: The weight of the edge in the graph.
        effect: The option's probability minus its probability with every edge between `subject` and `object`
            removed. None if it was not measured.
    """

    subject: str
    relation: str
    object: str
    weight: float = 1.0
    effect: float | None = None

    def __str__(self) -> str:
        return f"{self.subject} —{self.relation}→ {self.object}"


@dataclass(frozen=True)
class Evidence:
    """A path of facts from an option to the passage or question. The field names are public, in Python and in JSON.

    Attributes:
        option: The index of the option.
        facts: The facts on the path, starting at the option.
        option_span: The characters of the option at which the path starts.
        part: The text in which the path ends.
        span: The characters of `part` at which the path ends.
    """

    option: int
    facts: tuple[Fact, ...]
    option_span: Span
    part: Literal["passage", "question"]
    span: Span

    def __str__(self) -> str:
        return ", ".join(map(str, self.facts))


@dataclass(frozen=True)
class AttentionMap:
    """Word-level attention weights.

    Attributes:
        rows: The query words.
        columns: The key words.
        weights: The weights, with shape [len(rows), len(columns)].
        without_knowledge: The weights with all facts removed, or None if the reader has no knowledge.
    """

    rows: list[str]
    columns: list[str]
    weights: list[list[float]]
    without_knowledge: list[list[float]] | None = None


class Answer:
    """A reader's answer to one question.

    Args:
        question: The question that was answered.
        probabilities: The probability of each option, in the order of `question.options`.
        find_evidence: Returns the evidence of all options. It is called on the first access to `evidence`.
        without_knowledge: The probabilities with all facts removed, or None if they were not computed.

    Attributes:
        index: The index of the most probable option. In a tie, the lowest.
        text: The text of that option.
    """

    def __init__(
        self,
        question: Question,
        probabilities: Sequence[float],
        find_evidence: Callable[[], list[Evidence]] = list,
        without_knowledge: Sequence[float] | None = None,
    ) -> None:
        self.question = question
        self.probabilities = list(probabilities)
        self.index = self.probabilities.index(max(self.probabilities))
        self.text = question.options[self.index]
        self.without_knowledge = None if without_knowledge is None else list(without_knowledge)
        self._find_evidence = find_evidence

    @cached_property
    def evidence(self) -> list[Evidence]:
        """The paths of all options, by option and then in descending order of relevance. Computed lazily."""
        return self._find_evidence()

    @property
    def confidence(self) -> float:
        """The probability of the predicted option."""
        return self.probabilities[self.index]

    def evidence_for(self, option: int) -> list[Evidence]:
        """Return the paths of one option, in descending order of relevance.

        Args:
            option: The index of the option, from 0.
        """
        return [evidence for evidence in self.evidence if evidence.option == option]

    def to_dict(self, *, evidence: bool = False) -> dict[str, Any]:
        """Convert to the JSON-serializable record that `sensegraft predict` prints.

        Args:
            evidence: Whether to include the key `evidence`, with one dictionary per path.

        Returns:
            `id`, `answer` (the option's text), `index` and `probabilities`, and `without_knowledge` if it was computed.
        """
        record: dict[str, Any] = {
            "id": self.question.id,
            "answer": self.text,
            "index": self.index,
            "probabilities": self.probabilities,
        }
        if evidence:
            record["evidence"] = [asdict(path) for path in self.evidence]
        if self.without_knowledge is not None:
            record["without_knowledge"] = self.without_knowledge
        return record

    def __repr__(self) -> str:
        return f"Answer(text={self.text!r}, index={self.index}, confidence={self.confidence:.3f})"

    def __reduce__(self) -> tuple[Any, ...]:
        # Evidence is computed now, because find_evidence references the reader's processor.
        return Answer, (self.question, self.probabilities, self.evidence.copy, self.without_knowledge)

    def _repr_html_(self) -> str:
        from sensegraft.outputs.html import render_answer  # Deferred: that module imports this one, and Jinja.

        return render_answer(self, template="notebook.html")

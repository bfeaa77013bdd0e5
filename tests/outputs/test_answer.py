import json
import subprocess
import sys

from sensegraft import Answer, Question
from sensegraft.outputs.answer import Evidence, Fact


def test_json_field_names_are_the_documented_ones():
    evidence = [Evidence(1, (Fact("cow", "AtLocation", "farm", 2.0, 0.25),), (0, 4), "question", (11, 14))]
    question = Question(id="q1", question="Where is a cow?", options=["sea", "farm"])
    answer = Answer(question, [0.25, 0.75], evidence.copy, [0.5, 0.5])

    assert json.loads(json.dumps(answer.to_dict(evidence=True))) == {
        "id": "q1",
        "answer": "farm",
        "index": 1,
        "probabilities": [0.25, 0.75],
        "without_knowledge": [0.5, 0.5],
        "evidence": [
            {
                "option": 1,
                "facts": [{"subject": "cow", "relation": "AtLocation", "object": "farm", "weight": 2, "effect": 0.25}],
                "option_span": [0, 4],
                "part": "question",
                "span": [11, 14],
            }
        ],
    }


def test_answer_module_does_not_import_the_renderer():
    code = "import sys; sys.modules['sensegraft.outputs.html'] = None; import sensegraft.outputs.answer"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)

from pathlib import Path

import pytest

from sensegraft.study.config import read_study
from sensegraft.study.runner import run_study

ROOT = Path(__file__).parents[2]


def test_table_4_has_table_3s_hyperparameters():
    groups = {group.name: group for group in read_study(ROOT / "studies/table-4.toml", {}).groups}
    group = groups["BERT-base, DREAM"]
    expected = {"fusion": "linear", "layout": "pair", "learning_rate": 2e-5, "epochs": 8, "batch_size": 24}
    assert expected.items() <= group.variants[2].settings.items()
    assert group.reference_scores.paper[2] == 65.3


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted((ROOT / "studies").glob("*.toml")), ids=lambda path: path.stem)
def test_every_study_runs_at_a_tiny_size(encoders, tmp_path, path):
    if path.stem == "table-7":
        pytest.importorskip("en_core_web_sm")
    relations = ("RelatedTo", "FormOf", "IsA", "Synonym", "HasContext", "AtLocation")
    (tmp_path / "facts.tsv").write_text("".join(f"product\t{relation}\tslugs\n" for relation in relations))
    (tmp_path / "vectors.txt").write_text("product 1 0\nslugs 0 1\n")
    overrides = dict.fromkeys(("train", "dev", "test"), ROOT / "examples/test.csv") | {
        "encoder": encoders(layer_count=12),
        "knowledge": tmp_path / "facts.tsv",
        "vectors": tmp_path / "vectors.txt",
        **{"seeds": 1, "epochs": 1, "most_questions": 4, "learning_rate": 1e-3, "batch_size": 4, "max_length": 128},
    }
    report = run_study(path, tmp_path / "out", overrides={name: str(value) for name, value in overrides.items()})
    assert report.count("| 1 of 1 |") == sum(len(group.variants) for group in read_study(path, {}).groups)

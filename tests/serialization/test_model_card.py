from pathlib import Path

from huggingface_hub import ModelCard
from model_factories import create_knowledge
from reader_inspection import find_stored_strings

from sensegraft import train


def test_the_card_gives_data_settings_scores_and_license_but_no_local_path(encoders, tmp_path):
    (tmp_path / "quiz.csv").write_text("question,A,B,answer\n" + "Where is a cow?,farm,bank,A\n" * 4)
    train(tmp_path / "quiz.csv", encoder=encoders(), knowledge=create_knowledge(), epochs=1, out=tmp_path / "reader")
    card = ModelCard.load(tmp_path / "reader/README.md")
    assert card.data.library_name == "sensegraft"
    for expected in ("`quiz.csv`", "epochs: `1`", "Dev accuracy with knowledge", "Licence:"):
        assert expected in card.text
    assert find_stored_strings(tmp_path / "reader", {str(Path(encoders()).parent)}) == set()

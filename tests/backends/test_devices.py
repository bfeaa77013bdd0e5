import pytest
import torch
from model_factories import QUESTIONS

from sensegraft import InputError, Reader, train


def test_the_cpu_can_be_selected_for_answering_and_training(encoders, saved_reader):
    readers = (
        Reader.from_pretrained(saved_reader, device="cpu"),
        train(QUESTIONS, dev=QUESTIONS, encoder=encoders(), epochs=1, device="cpu"),
    )
    assert {parameter.device for reader in readers for parameter in reader.backend.model.parameters()} == {
        torch.device("cpu")
    }


@pytest.mark.parametrize("name", ["gpu", "cuda:99"])
def test_an_unavailable_device_gets_the_list_of_available_ones(encoders, saved_reader, tmp_path, name):
    with pytest.raises(InputError, match=f"'{name}', and the available devices are: cpu"):
        Reader.from_pretrained(saved_reader, device=name)
    with pytest.raises(InputError, match=f"'{name}', and the available devices are: cpu"):
        train(QUESTIONS, dev=QUESTIONS, encoder=encoders(), device=name, out=tmp_path / "reader")
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="requires a CUDA GPU")
def test_cuda_gives_the_probabilities_of_the_cpu(saved_reader):
    cpu_reader, cuda_reader = (
        Reader.from_pretrained(saved_reader, device=name, precision="fp32") for name in ("cpu", "cuda:0")
    )
    assert next(cuda_reader.backend.model.parameters()).is_cuda
    for expected, actual in zip(cpu_reader.predict(QUESTIONS), cuda_reader.predict(QUESTIONS), strict=True):
        assert actual.probabilities == pytest.approx(expected.probabilities, abs=1e-4)

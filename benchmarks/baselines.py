"""The baselines: Transformers' `AutoModelForMultipleChoice` as its example uses it, tuned, and in ONNX Runtime."""

import tempfile
from functools import partial
from operator import itemgetter

import transformers
from baseline_batching import collate_examples, get_max_length, split_by_count, split_by_length, tokenize_questions

BATCH_SIZE = 16
UNTUNED_INFERENCE_BATCH_SIZE = 8
CPU_MAX_BATCH_TOKENS = 2048  # a larger batch exceeds the CPU's cache and is slower
GPU_MAX_BATCH_TOKENS = 65536


def _load_model(encoder, attention=None):
    """With `attention=None`, Transformers selects sdpa for the families that implement it."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model_class = transformers.AutoModelForMultipleChoice
    return model_class.from_pretrained(encoder, attn_implementation=attention, ignore_mismatched_sizes=True).float()


def _has_bf16():
    from sensegraft.backends.devices import select_device, select_precision

    return select_precision(select_device()) == "bf16"


def _configure_device():
    """Disable the attention kernel that recompiles for each shape, and return the device's batch splitter."""
    import torch

    torch.backends.cuda.enable_cudnn_sdp(False)
    max_tokens = GPU_MAX_BATCH_TOKENS if torch.accelerator.is_available() else CPU_MAX_BATCH_TOKENS
    return partial(split_by_length, max_tokens=max_tokens)


def create_training_function(encoder, *, is_tuned, attention=None):
    """With `is_tuned`, questions are sorted by length, a step runs in micro-batches, and word embeddings are frozen."""
    import torch

    tokenizer, model = transformers.AutoTokenizer.from_pretrained(encoder), _load_model(encoder, attention)
    model.get_input_embeddings().requires_grad_(not is_tuned)
    split_step = _configure_device() if is_tuned else partial(split_by_count, batch_size=BATCH_SIZE)

    class AccumulatingTrainer(transformers.Trainer):
        def training_step(self, model, inputs, num_items_in_batch=None):
            return sum(transformers.Trainer.training_step(self, model, batch) for batch in inputs["batches"])

    def create_tensors(examples):
        labels = [example["label"] for example in examples]
        arrays = collate_examples(examples, tokenizer.pad_token_id) | {"labels": labels}
        return {name: torch.as_tensor(array) for name, array in arrays.items()}

    def train_epoch(questions):
        examples = tokenize_questions(tokenizer, questions)
        steps = split_by_count(sorted(examples, key=get_max_length) if is_tuned else examples, BATCH_SIZE)
        with tempfile.TemporaryDirectory() as temporary_directory:
            arguments = transformers.TrainingArguments(
                temporary_directory,
                num_train_epochs=1,
                per_device_train_batch_size=1,
                bf16=is_tuned and _has_bf16(),
                use_cpu=not torch.accelerator.is_available(),
                optim="adamw_torch_fused",
                save_strategy="no",
                report_to="none",
                disable_tqdm=True,
                remove_unused_columns=False,
                dataloader_pin_memory=False,
            )
            dataset = [{"batches": list(map(create_tensors, split_step(step)))} for step in steps]
            trainer = AccumulatingTrainer(model, arguments, itemgetter(0), dataset)
            trainer.remove_callback(transformers.PrinterCallback)
            trainer.train()

    return train_epoch


def create_inference_function(encoder, *, is_tuned):
    import torch

    from sensegraft.backends.devices import select_device

    tokenizer, device = transformers.AutoTokenizer.from_pretrained(encoder), select_device()
    model = _load_model(encoder).eval().to(device, torch.bfloat16 if is_tuned and _has_bf16() else torch.float32)
    split_examples = (
        _configure_device() if is_tuned else partial(split_by_count, batch_size=UNTUNED_INFERENCE_BATCH_SIZE)
    )

    @torch.inference_mode()
    def answer_questions(questions):
        for examples in split_examples(tokenize_questions(tokenizer, questions)):
            arrays = collate_examples(examples, tokenizer.pad_token_id)
            tensors = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
            model(**tensors).logits.argmax(1).tolist()  # tolist waits for the device

    return answer_questions


def export_model(encoder, directory):
    import torch

    from sensegraft.export.onnx_export import OPSET
    from sensegraft.export.quantization import quantize_model

    input_names = transformers.AutoTokenizer.from_pretrained(encoder).model_input_names
    torch.onnx.export(
        _load_model(encoder, "eager").eval(),
        f=directory / "fp32.onnx",
        kwargs={name: torch.ones(2, 3, 9, dtype=torch.int64) for name in input_names},
        dynamic_shapes={name: dict.fromkeys(range(3), torch.export.Dim.DYNAMIC) for name in input_names},
        opset_version=OPSET,
        verbose=False,
    )
    quantize_model(directory / "fp32.onnx", directory / "int8.onnx")


def create_onnx_inference_function(encoder, model_path):
    import onnxruntime

    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    options = onnxruntime.SessionOptions()
    options.enable_mem_pattern = False
    session = onnxruntime.InferenceSession(model_path, options, providers=["CPUExecutionProvider"])

    def answer_questions(questions):
        for examples in split_by_length(tokenize_questions(tokenizer, questions), CPU_MAX_BATCH_TOKENS):
            session.run(None, collate_examples(examples, tokenizer.pad_token_id))[0].argmax(1).tolist()

    return answer_questions

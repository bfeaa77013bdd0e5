"""The baselines' input: one sequence per option, padded into (questions, options, tokens) arrays."""

import numpy as np

MAX_LENGTH = 512


def tokenize_questions(tokenizer, questions):
    """Return, for each question, its label and the tokenizer's outputs for each of its options."""

    def list_text_pairs(question):
        if question.passage:
            return [(question.passage, question.question + tokenizer.sep_token + option) for option in question.options]
        return [(question.question, option) for option in question.options]

    pairs = [pair for question in questions for pair in list_text_pairs(question)]
    encodings = tokenizer(pairs, truncation="only_first", max_length=MAX_LENGTH)
    ends = np.cumsum([len(question.options) for question in questions])
    return [
        {name: values[end - len(question.options) : end] for name, values in encodings.items()}
        | {"label": question.answer or 0}
        for question, end in zip(questions, ends, strict=True)
    ]


def get_max_length(example):
    return max(map(len, example["input_ids"]))


def collate_examples(examples, pad_id):
    """A question with fewer options than another in `examples` is padded with empty options."""
    option_count = max(len(example["input_ids"]) for example in examples)
    shape, batch = (len(examples), option_count, max(map(get_max_length, examples))), {}
    for name in examples[0].keys() - {"label"}:
        batch[name] = np.full(shape, pad_id if name == "input_ids" else 0, np.int64)
        for row, example in enumerate(examples):
            for option_index, values in enumerate(example[name]):
                batch[name][row, option_index, : len(values)] = values
    return batch


def split_by_count(examples, batch_size):
    return [examples[start : start + batch_size] for start in range(0, len(examples), batch_size)]


def split_by_length(examples, max_tokens):
    """Sort `examples` by length, and split them into batches of at most `max_tokens` tokens, padding included."""
    batches = [[]]
    for example in sorted(examples, key=get_max_length):
        if batches[-1] and (len(batches[-1]) + 1) * len(example["input_ids"]) * get_max_length(example) > max_tokens:
            batches.append([])
        batches[-1].append(example)
    return batches

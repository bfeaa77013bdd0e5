"""Measure the difference between a question's probabilities in a batch and on its own.

python benchmarks/drift.py READER DATA [--questions N] [--precision int8]
"""

import numpy as np
from reader_arguments import parse_reader_arguments
from sampling import sample_questions

from sensegraft import Reader


def main():
    arguments = parse_reader_arguments(__doc__, default_question_count=400)
    questions, _ = sample_questions(arguments.data, arguments.question_count)
    reader = Reader.from_pretrained(arguments.reader, precision=arguments.precision)
    pairs = list(zip(reader.predict(questions), map(reader.answer, questions), strict=True))
    differences = [np.abs(np.subtract(batched.probabilities, single.probabilities)).max() for batched, single in pairs]
    median, percentile_99, maximum = 100 * np.percentile(differences, [50, 99, 100])
    print(f"{reader.backend.precision}: each question's largest difference in probability, in percentage points")
    print(f"median {median:.2f}, 99th percentile {percentile_99:.2f}, maximum {maximum:.2f}")
    print(f"{sum(batched.index != single.index for batched, single in pairs)} of {len(pairs)} answers changed")


if __name__ == "__main__":
    main()

"""The command line of the benchmarks that measure a saved reader."""

import argparse


def parse_reader_arguments(description, *, default_question_count):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reader")
    parser.add_argument("data")
    parser.add_argument("--questions", dest="question_count", metavar="N", type=int, default=default_question_count)
    parser.add_argument("--precision")
    return parser.parse_args()

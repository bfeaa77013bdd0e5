"""Measure a saved reader's start-up time, preprocessing time, and throughput in the server with 16 clients.

python benchmarks/serving.py READER DATA [--questions N] [--precision int8]
"""

import json
import re
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

from reader_arguments import parse_reader_arguments
from resource_usage import SENSEGRAFT_COMMAND, measure_command, measure_seconds
from sampling import sample_questions

from sensegraft import Reader

CLIENT_COUNT = 16


def serialize_question(question):
    return json.dumps({name: getattr(question, name) for name in ("passage", "question", "options")})


def measure_server_seconds(server_arguments, questions, warm_up_questions):
    command = [*SENSEGRAFT_COMMAND, "serve", *server_arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(int(match[1]) for line in server.stderr if (match := re.search(r"127.0.0.1:(\d+)", line)))
            client = threading.local()

            def request_answer(question):
                client.connection = getattr(client, "connection", None) or HTTPConnection("127.0.0.1", port)
                headers = {"Content-Type": "application/json"}
                client.connection.request("POST", "/answer", serialize_question(question), headers)
                return json.load(client.connection.getresponse())["index"]

            with ThreadPoolExecutor(CLIENT_COUNT) as pool:
                list(pool.map(request_answer, warm_up_questions))
                return measure_seconds(lambda: list(pool.map(request_answer, questions)))
        finally:
            server.terminate()


def main():
    arguments = parse_reader_arguments(__doc__, default_question_count=200)
    flags = ["--precision", arguments.precision] if arguments.precision else []
    all_questions, warm_up_questions = sample_questions(arguments.data, 10 * arguments.question_count)
    questions = all_questions[: arguments.question_count]

    print(f"--help: {measure_command('--help')[0]:.2f} s")
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "questions.jsonl")
        for subset in (all_questions[:1], questions, all_questions):
            path.write_text("\n".join(map(serialize_question, subset)))
            seconds, peak_gb = measure_command("predict", arguments.reader, path, *flags)
            print(f"predict, {len(subset):,} questions: {seconds:.1f} s, {peak_gb:.2f} GB")

    # Loading a reader sets the kernel cache capacity in the environment, so the server must start before that.
    server_seconds = measure_server_seconds([arguments.reader, *flags], questions, warm_up_questions)
    reader = Reader.from_pretrained(arguments.reader, precision=arguments.precision)
    reader.predict(warm_up_questions)
    preprocessing_seconds = measure_seconds(lambda: reader.processor.encode_questions(questions))
    predict_seconds = measure_seconds(lambda: reader.predict(questions))
    milliseconds, throughput_ratio = 1000 * predict_seconds / len(questions), predict_seconds / server_seconds
    print(f"Preprocessing: {preprocessing_seconds / predict_seconds:.1%} of {milliseconds:.1f} ms per question")
    print(f"serve, {CLIENT_COUNT} clients, with evidence: {throughput_ratio:.0%} of Reader.predict's throughput")


if __name__ == "__main__":
    main()

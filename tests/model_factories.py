"""Tiny encoders with random weights, and a few questions and facts, for tests that download nothing."""

import numpy as np
import torch
import transformers
from tokenizer_factories import create_tokenizer

from sensegraft import Knowledge, Question, Reader
from sensegraft.backends.pytorch import TorchBackend
from sensegraft.enums import Precision
from sensegraft.inference.scoring import score_questions
from sensegraft.preprocessing.collator import collate_sequences
from sensegraft.training.initialization import initialize_model
from sensegraft.training.job import create_job

FAMILIES = ("bert", "roberta", "xlm-roberta", "distilbert", "electra", "modernbert", "deberta-v2", "albert")
FUSIONS = ("none", "gate", "linear", "attention", "links", "text")
LAYOUTS = ("pair", "joint", "shared")

FACTS = [
    ("bank", "RelatedTo", "money", 2.0),
    ("cash", "IsA", "money"),
    ("cheque", "AtLocation", "bank"),
    ("cow", "AtLocation", "farm"),
    ("cow", "CapableOf", "eat grass"),
    ("ice cream", "MadeOf", "milk"),
    ("milk", "RelatedTo", "cow"),
    ("cream", "MadeOf", "milk"),
    ("dollar", "IsA", "cash"),
]
BANK = "W: I'd like to cash a cheque.\nM: How much money? W: Ten dollars, for ice cream."
QUESTIONS = [
    Question(passage=BANK, question="Where are they?", options=["a bank", "on a farm", "at sea"], answer=0),
    Question(passage=BANK, question="What will she buy with the cash?", options=["a cow", "cold milk"], answer=1),
    Question(question="Where does a cow eat grass?", options=["bank", "sea", "the farm", "in milk"], answer=2),
    Question(passage="The cows gave milk.", question="What is made?", options=["money", "ice cream"], answer=1),
]
NLI_LABELS = {0: "contradiction", 1: "entailment", 2: "neutral"}


def create_knowledge():
    return Knowledge.from_facts(FACTS)


def list_pairwise_cases(families=FAMILIES, fusions=FUSIONS):
    """Return (family, fusion, layout) tuples that contain every pair of values, given three or more of each."""
    return [
        (family, fusion, LAYOUTS[(family_index + fusion_index) % len(LAYOUTS)])
        for family_index, family in enumerate(families)
        for fusion_index, fusion in enumerate(fusions)
    ]


def list_covering_cases(fusions=FUSIONS):
    """Return one (family, fusion, layout) tuple per family, such that every fusion and layout occurs."""
    return [
        (family, fusions[index % len(fusions)], LAYOUTS[-1 - index % len(LAYOUTS)])
        for index, family in enumerate(FAMILIES)
    ]


def save_encoder(
    directory,
    family="bert",
    *,
    nli=False,
    words=(),
    hidden_size=32,
    layer_count=2,
    dropout=0.1,
    initializer_range=0.2,
    **config_overrides,
):
    """Save a checkpoint and return its path."""
    tokenizer = create_tokenizer(family, words)
    tokenizer.save_pretrained(directory)
    settings = {
        "vocab_size": len(tokenizer),
        "hidden_size": hidden_size,
        "num_hidden_layers": layer_count,
        "num_attention_heads": 4,
        "intermediate_size": 2 * hidden_size,
        "max_position_embeddings": 130,
        "hidden_dropout_prob": dropout,
        "attention_probs_dropout_prob": dropout,
        "initializer_range": initializer_range,
        "bos_token_id": tokenizer.cls_token_id,
        "pad_token_id": tokenizer.pad_token_id,
        "eos_token_id": tokenizer.sep_token_id,
        **({"id2label": NLI_LABELS} if nli else {}),
    }
    family_settings = {
        "distilbert": {"hidden_dim": 2 * hidden_size, "dropout": dropout, "attention_dropout": dropout},
        "electra": {"embedding_size": hidden_size // 2},
        "albert": {"embedding_size": hidden_size // 2},
        # The sliding window and the position buckets are small, so that short inputs exceed them.
        "modernbert": {"local_attention": 8, "global_attn_every_n_layers": 2, "cls_token_id": 0, "sep_token_id": 2},
        "deberta-v2": {
            "position_buckets": 16,
            "relative_attention": True,
            "share_att_key": True,
            "pos_att_type": "p2c|c2p",
            "norm_rel_ebd": "layer_norm",
            "position_biased_input": False,
            "type_vocab_size": 0,
            "pooler_hidden_size": hidden_size,
        },
    }.get(family, {})
    config = transformers.AutoConfig.for_model(family, **settings | family_settings | config_overrides)
    torch.manual_seed(0)
    auto_class = transformers.AutoModelForSequenceClassification if nli else transformers.AutoModel
    model = auto_class.from_config(config)
    if family != "bert":
        # Transformers initializes all biases and norms alike, which would hide the use of a wrong one.
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(directory)
    return str(directory)


def create_reader(encoder, fusion="none", layout="joint", *, graph=None, perturb=True, **settings):
    """Return a reader in fp32. With `perturb`, the fusion's parameters are random, so that knowledge has an effect."""
    graph = None if fusion == "none" else graph or create_knowledge()
    job = create_job(QUESTIONS, QUESTIONS, graph, {"encoder": encoder, "fusion": fusion, "layout": layout, **settings})
    model = initialize_model(job)
    for parameter in model.fusion.parameters() if perturb else ():
        torch.nn.init.normal_(parameter, std=0.2)
    return Reader(job.processor, TorchBackend(model, Precision.FP32))


def compute_scores(reader, questions=QUESTIONS):
    """Return the logits of all options of `questions`, in one array."""
    return np.concatenate(score_questions(questions, reader.processor, reader.backend))


def collate_questions(reader, questions=QUESTIONS):
    """Return one batch of tensors on the reader's device."""
    sequences = reader.processor.encode_questions(questions).sequences
    return reader.backend.to_tensors(collate_sequences(sequences, reader.processor, reader.backend.packing))

"""A reader's forward pass on dense sequences: Transformers' own model, with each fusion added through hooks.

The formulas are those of docs/method.md. Only parameters and concept vectors are taken from the reader.
"""

from contextlib import ExitStack
from functools import cache
from inspect import signature
from unittest.mock import patch

import reference_features
import torch
import transformers
from reference_features import FIRST_RELATION, TWO_HOP
from reference_layouts import OPTION, PASSAGE, QUESTION, build_sequences
from torch.nn import functional

MASK_VALUE = -1e9
FEED_FORWARD_NAMES = {"distilbert": "ffn", "albert": "ffn", "modernbert": "mlp"}


@cache
def load_tokenizer(directory):
    return transformers.AutoTokenizer.from_pretrained(directory)


@cache
def load_model(directory, auto_class=transformers.AutoModel):
    return auto_class.from_pretrained(directory, attn_implementation="eager", dtype=torch.float32).eval()


def encode_pair(directory, question, option):
    """Return Transformers' own encoding of one option in `pair`, as keyword arguments of its model."""
    tokenizer = load_tokenizer(directory)
    if question.passage:
        texts = (question.passage, f" {question.question}{tokenizer.sep_token} {option}")
    else:
        texts = (f" {question.question}", f" {option}")
    has_segments = "roberta" not in (config := load_config(directory)).model_type and hasattr(config, "type_vocab_size")
    return tokenizer(*texts, return_tensors="pt", return_token_type_ids=has_segments)


@cache
def load_config(directory):
    return transformers.AutoConfig.from_pretrained(directory)


class ReferenceModel:
    """`hops`, `directed` and `layers` are the settings that `reader` was created with."""

    def __init__(self, reader, *, hops=2, directed=False, layers=None):
        directory, self.fusion, self.layout = reader.config.encoder, reader.config.fusion, reader.config.layout
        self.model, self.tokenizer = load_model(directory), load_tokenizer(directory)
        self.config, self.family = self.model.config, self.model.config.model_type
        self.knowledge, self.relations = reader.knowledge, reader.config.relations
        self.parameters = {name: value.detach().cpu() for name, value in reader.backend.model.fusion.named_parameters()}
        self.head_weight = next(reader.backend.model.head.parameters()).detach().cpu()[0]
        self.hops, self.directed = hops, directed
        layer_count = self.config.num_hidden_layers * getattr(self.config, "inner_group_num", 1)
        self.fused_layers = layers or ([layer_count - 1] if self.fusion == "attention" else range(layer_count))

    @torch.no_grad()
    def compute_scores(self, questions):
        return torch.stack(
            [
                outputs.last_hidden_state[0, indices].mean(0) @ self.head_weight
                for question in questions
                for sequence, outputs in self.run_question(question)
                for indices in sequence.pooled_indices.values()
            ]
        ).numpy()

    def run_question(self, question, **options):
        """Return each dense sequence of `question` with the output of Transformers' model."""
        fact_token_ids = None
        if self.fusion == "text":
            texts = (
                reference_features.select_fact_sentences(question, text, self.directed) for text in question.options
            )
            fact_token_ids = [self.tokenizer.encode(text and f" {text}", add_special_tokens=False) for text in texts]
        sequences = build_sequences(self.tokenizer, self.family, self.layout, question, fact_token_ids)
        return [(sequence, self._run_sequence(sequence, question, options)) for sequence in sequences]

    def _run_sequence(self, sequence, question, options):
        token_ids, positions, segments = torch.tensor(
            [(token.token_id, token.position, token.segment) for token in sequence.tokens]
        ).T
        embeddings = self.model.get_input_embeddings()(token_ids)
        concept_embeddings = link_features = None
        if self.fusion in ("gate", "linear", "attention"):
            concept_embeddings = self._embed_concepts(sequence, question)
        if self.fusion == "gate":
            embeddings = embeddings + (concept_embeddings @ self.parameters["gate.weight"].T).sigmoid() - 0.5
        if self.fusion == "links":
            link_features = reference_features.compute_link_features(sequence, question, self.relations, self.directed)
            counts = [
                link_features[:, torch.tensor([token.part == part for token in sequence.tokens])].sum(1)
                for part in (PASSAGE, QUESTION, OPTION)
            ]
            embeddings = embeddings + 0.25 * torch.cat(counts, 1).log1p() @ self.parameters["link_embedding.weight"].T
            link_features[..., TWO_HOP + 1 : FIRST_RELATION] = 0  # these features have no attention bias

        inputs = {"inputs_embeds": embeddings[None], "position_ids": positions[None], **options}
        if "roberta" in self.family:
            inputs["position_ids"] = inputs["position_ids"] + self.config.pad_token_id + 1
        elif getattr(self.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = segments[None]
        with ExitStack() as stack:
            self._hook_layers(stack, sequence, positions[:, None] - positions, concept_embeddings, link_features)
            return self.model(**inputs)

    def _embed_concepts(self, sequence, question):
        """Eq. 16-18."""
        unmasked = reference_features.list_unmasked_concepts(sequence, question, self.layout, self.hops, self.directed)
        all_vectors = torch.tensor(self.knowledge.vectors, dtype=torch.float32)
        names = [name.replace("_", " ") for name in self.knowledge.lexicon.get_names()]
        embeddings = torch.zeros(len(unmasked), all_vectors.shape[1] + 1)
        for index, concepts in enumerate(unmasked):
            if concepts:
                vectors = functional.pad(0.25 * all_vectors[list(map(names.index, concepts))], (0, 1), value=1)
                embeddings[index] = (vectors @ self.parameters["concept_scorer.weight"][0]).softmax(0) @ vectors
        return embeddings

    def _attend_to_concepts(self, index, states, concept_embeddings, mask):
        """Eq. 13-15, without the residual."""
        prefix = f"layers.{index}."
        weights = {name.removeprefix(prefix): value for name, value in self.parameters.items()}
        memory = torch.cat([concept_embeddings, weights["sentinel"]])
        mask = functional.pad(mask.masked_fill(concept_embeddings[:, -1] == 0, MASK_VALUE), (0, 1))
        normalized = functional.layer_norm(states, states.shape[1:], weights["norm.weight"], weights["norm.bias"])
        query, key, value = (
            (inputs @ weights[f"{name}.weight"].T).unflatten(1, (self.config.num_attention_heads, -1)).transpose(0, 1)
            for inputs, name in ((normalized, "query"), (memory, "key"), (memory, "value"))
        )
        return functional.scaled_dot_product_attention(query, key, value, mask).transpose(0, 1).flatten(1)

    def _hook_layers(self, stack, sequence, distances, concept_embeddings, link_features):
        """Give each layer its mask and its part of the fusion, until `stack` closes."""
        mask = sequence.weights.log().clamp(min=MASK_VALUE)
        # One for each layer call so far. ALBERT calls one module for several layers.
        score_biases = []

        def modify_layer_inputs(layer, args, kwargs):
            arguments, index, bias = signature(layer.forward).bind(*args, **kwargs), len(score_biases), mask[None]
            if self.fusion == "attention" and index in self.fused_layers:
                states = arguments.arguments["hidden_states"]
                update = self._attend_to_concepts(index, states[0], concept_embeddings, mask)
                arguments.arguments["hidden_states"] = states + update
            if self.fusion == "links" and index in self.fused_layers:
                bias = bias + 10 * (link_features @ self.parameters[f"attention_biases.{index}"]).permute(2, 0, 1)
            if self.family == "modernbert" and self.config.layer_types[index] == "sliding_attention":
                bias = bias.masked_fill(distances.abs() > self.config.local_attention // 2, MASK_VALUE)
            score_biases.append(bias)
            if self.family != "deberta-v2":
                arguments.arguments["attention_mask"] = bias[None]
            return arguments.args, arguments.kwargs

        def modify_feed_forward_inputs(_, args):
            index = len(score_biases) - 1
            if self.fusion == "linear" and index in self.fused_layers:
                return args[0] + concept_embeddings @ self.parameters[f"layers.{index}.weight"].T
            return args

        def replace_relative_bias(attention):
            """DeBERTa's mask is boolean and its positions are consecutive, so its relative bias carries ours."""
            compute_bias = attention.disentangled_attention_bias
            all_buckets = self.model.encoder.get_rel_pos(torch.zeros(int(distances.max()) + 1, 1))[0]
            buckets = all_buckets[distances.clamp(min=0), (-distances).clamp(min=0)]
            return patch.object(
                attention,
                "disentangled_attention_bias",
                lambda query, key, _, *rest: compute_bias(query, key, buckets, *rest) + score_biases[-1],
            )

        for layer in self.model.modules():
            if type(layer).__name__.endswith(("Layer", "TransformerBlock")):
                feed_forward = getattr(layer, FEED_FORWARD_NAMES.get(self.family, "intermediate"))
                stack.enter_context(layer.register_forward_pre_hook(modify_layer_inputs, with_kwargs=True))
                stack.enter_context(feed_forward.register_forward_pre_hook(modify_feed_forward_inputs))
                if self.family == "deberta-v2":
                    stack.enter_context(replace_relative_bias(layer.attention.self))

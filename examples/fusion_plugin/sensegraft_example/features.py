import numpy as np

from sensegraft.preprocessing.features import FeatureExtractor
from sensegraft.preprocessing.windows import get_distinct_concepts
from sensegraft.retrieval.fact_paths import FactPath, get_fact_ids


class ExampleFeatureExtractor(FeatureExtractor):
    def retrieve(self, window):
        """Return, for each option, the facts between its concepts and those of the passage or question."""
        graph, option_paths = self.view.graph, []
        for option in window.options:
            edges = self.view.find_edges(get_distinct_concepts([option]), window.get_context_concepts())
            edges = edges[graph.weights[edges] >= self.settings.min_fact_weight]
            rows = np.column_stack([*graph.get_endpoints(edges), get_fact_ids(graph, edges)]).tolist()
            option_paths.append([FactPath(source, target, (fact_id,)) for source, target, fact_id in rows])
        return option_paths

    def extract_features(self, sequence):
        indices = set()
        for question in sequence.questions:
            for spans in question.options:
                concepts = {path.source_concept for path in question.window.retrieved[spans.index]}
                indices.update(index for index, _ in spans.option.find_concept_tokens(concepts))
        sequence.features["connected_tokens"] = np.array(sorted(indices), np.int64).reshape(-1, 1)

    def get_fact_paths(self, window):
        return window.retrieved

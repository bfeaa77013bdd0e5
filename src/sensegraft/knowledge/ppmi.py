"""Concept vectors from the graph alone, by ConceptNet's PPMI recipe."""

import numpy as np
from scipy import linalg, sparse

from sensegraft.knowledge.graph import Graph

CONTEXT_SMOOTHING = 0.75
MIN_DEGREE = 3
MAX_UNPRUNED_NODE_COUNT = 20_000


def compute_ppmi_vectors(graph: Graph, negative_relation_mask: np.ndarray, vector_size: int) -> np.ndarray:
    edges = np.flatnonzero(~negative_relation_mask[graph.edge_types // 2])
    weights = sparse.csr_array(
        (graph.weights[edges], graph.get_endpoints(edges)), shape=(graph.node_count, graph.node_count)
    )
    # In a large graph, concepts below MIN_DEGREE add cost and noise, so each gets the weighted sum of its neighbors'
    # vectors. In a small graph most concepts are below it, so none is pruned.
    is_retained = (
        np.ones(graph.node_count, bool) if graph.node_count <= MAX_UNPRUNED_NODE_COUNT else graph.degrees >= MIN_DEGREE
    )
    is_retained &= weights @ is_retained.astype(np.float32) > 0
    vectors = np.zeros((graph.node_count, vector_size), np.float32)
    if is_retained.any():
        factors = _factorize_matrix(compute_ppmi_matrix(weights[is_retained][:, is_retained]), vector_size)
        vectors[is_retained, : factors.shape[1]] = factors
        vectors[~is_retained] = weights[~is_retained] @ vectors
    return vectors


def compute_ppmi_matrix(weights: sparse.csr_array) -> sparse.csr_array:
    counts = (weights + sparse.diags_array(weights.sum(axis=1))).tocoo()
    totals = counts.sum(axis=1)
    contexts = totals**CONTEXT_SMOOTHING / (totals**CONTEXT_SMOOTHING).sum()
    information = np.log(counts.data / totals[counts.row] / contexts[counts.col])
    return sparse.csr_array((np.maximum(information, 0).astype(np.float32), (counts.row, counts.col)), counts.shape)


def _factorize_matrix(matrix: sparse.csr_array, vector_size: int, power_iteration_count: int = 4) -> np.ndarray:
    """Return (U + V)·√S of a truncated SVD, by a seeded randomized range finder (Halko et al., 2011)."""
    row_count = matrix.shape[0]
    basis = np.random.default_rng(0).standard_normal((row_count, min(row_count, vector_size + 20)), dtype=np.float32)
    for _ in range(power_iteration_count):
        basis = linalg.lu(matrix @ (matrix.T @ basis), permute_l=True, check_finite=False)[0]
    basis = linalg.qr(basis, mode="economic", check_finite=False)[0]
    right, values, rotation = linalg.svd(matrix.T @ basis, full_matrices=False, check_finite=False)
    return ((basis @ rotation.T + right) * np.sqrt(values))[:, :vector_size]

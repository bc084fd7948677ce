"""Topics learnt from the collection: words and venues are near each other when the same authors use them."""

import numpy as np

from sameas.runtime.jit import bare_kernel

DIMENSIONS = 48
_ROUNDS = 4


@bare_kernel
def add_rows(sums: np.ndarray, targets: np.ndarray, vectors: np.ndarray, sources: np.ndarray) -> None:
    """`sums[targets] += vectors[sources]`, counting repeated targets."""
    for entry in range(len(targets)):
        target, source = targets[entry], sources[entry]
        for column in range(sums.shape[1]):
            sums[target, column] += vectors[source, column]


def summed(count: int, targets: np.ndarray, vectors: np.ndarray, sources: np.ndarray) -> np.ndarray:
    sums = np.zeros((count, vectors.shape[1]), np.float32)
    add_rows(sums, targets.astype(np.int64, copy=False), vectors, sources.astype(np.int64, copy=False))
    return sums


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + np.float32(1e-20))[:, None]


def learn_topics(
    papers: int, token_paper: np.ndarray, tokens: np.ndarray, author_paper: np.ndarray, authors: np.ndarray
) -> np.ndarray:
    """[tokens, DIMENSIONS] unit vectors, from (paper, token) and (paper, author) entries, all numbered from 0.

    They are the leading eigenvectors of the normalised token-author-token matrix, by subspace iteration.
    """
    uses, output = np.bincount(tokens), np.bincount(authors)
    token_scale = ((uses + np.median(uses)) ** -0.5).astype(np.float32)[:, None]
    author_scale = (output**-0.75).astype(np.float32)[:, None]
    paper_scale = (np.maximum(np.bincount(author_paper, minlength=papers), 1) ** -0.5).astype(np.float32)[:, None]
    vectors = np.random.default_rng(0).standard_normal((len(uses), DIMENSIONS + 1), np.float32)
    for _ in range(_ROUNDS):
        of_papers = summed(papers, token_paper, vectors * token_scale, tokens) * paper_scale
        of_authors = summed(len(output), authors, of_papers, author_paper) * author_scale
        of_papers = summed(papers, author_paper, of_authors, authors) * paper_scale
        image = (summed(len(uses), tokens, of_papers, token_paper) * token_scale).astype(np.float64)
        strengths, axes = np.linalg.eigh(image.T @ image)
        vectors = (image @ (axes / np.sqrt(np.maximum(strengths, strengths[-1] * 1e-9)))).astype(np.float32)
    return unit(vectors[:, :-1])  # the strongest axis only says how common a token is

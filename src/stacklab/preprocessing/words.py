"""Free text as numbers. A term is a word, or two words in a row."""

import zlib
from functools import lru_cache

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from stacklab.core.rows import Rows
from stacklab.preprocessing.categories import PARTS, part_of_each_row, standardized_targets
from stacklab.preprocessing.tokens import TOKENISERS

_MOST_TERMS = 100_000
_PENALTY = 3.0


class Terms:
    """A sparse column for each term that two fitting rows have, by its hash. Rare terms weigh more, as in TF-IDF."""

    tokeniser = "plain"

    def fit_transform(self, text: np.ndarray, rows: Rows) -> sparse.csr_array:
        self.tokeniser = "any_script"
        by_row = [_hashed_terms(cell, self.tokeniser) for cell in text]
        hashes, counts = np.unique(np.concatenate(by_row), return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(_MOST_TERMS, max(1, np.count_nonzero(counts > 1)))])
        self.hashes, self.weights = hashes[kept], 1 + np.log(len(text) / counts[kept])
        return self.transform(text)

    def transform(self, text: np.ndarray) -> sparse.csr_array:
        by_row = [_hashed_terms(cell, self.tokeniser) for cell in text]
        hashes, row = np.concatenate(by_row), np.repeat(np.arange(len(text)), [len(terms) for terms in by_row])
        column = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        known = self.hashes[column] == hashes
        entries = (self.weights[column[known]], (row[known].astype(np.int32), column[known].astype(np.int32)))
        return normalize(sparse.csr_array(entries, shape=(len(text), len(self.hashes))))

    def names(self, column: str) -> list[str]:
        return [f"{column} (term {number})" for number in range(len(self.hashes))]


class TextScores:
    """A ridge regression of the target on the terms, then indicators of the `marked` terms that tell most.

    The fitting rows get scores that leave their own part of the rows out, as their mean targets do.
    """

    def __init__(self, marked: int) -> None:
        self.marked = marked

    def fit_transform(self, text: np.ndarray, rows: Rows) -> np.ndarray:
        self.terms = Terms()
        terms, targets, part = self.terms.fit_transform(text, rows), standardized_targets(rows), part_of_each_row(rows)
        weight = rows.weight_or_ones / rows.weight_or_ones.mean()
        fits = np.array([_ridge(terms, targets, weight * (part != held)) for held in range(PARTS)])
        self.coefficients = fits.mean(axis=0)
        present = (terms > 0).astype(float)
        evidence = ((present.T @ (targets * weight[:, None])) ** 2).sum(axis=1) / (present.T @ weight + 10)
        self.telling = np.argsort(-evidence, kind="stable")[: self.marked]
        scores = np.array([terms @ fit for fit in fits])[part, np.arange(len(text))]
        return np.hstack([scores, present[:, self.telling].toarray()])

    def transform(self, text: np.ndarray) -> np.ndarray:
        terms = self.terms.transform(text)
        return np.hstack([terms @ self.coefficients, (terms[:, self.telling] > 0).toarray()])

    def names(self, column: str) -> list[str]:
        scores = [f"{column} (score {number})" for number in range(self.coefficients.shape[1])]
        return scores + [f"{column} (term {number})" for number in self.telling]


def _ridge(terms: sparse.csr_array, targets: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The coefficients, of shape (terms, targets)."""
    if not weight.any():
        return np.zeros((terms.shape[1], targets.shape[1]))
    model = Ridge(_PENALTY, fit_intercept=False, solver="sparse_cg", tol=1e-2)
    return model.fit(terms[weight > 0], targets[weight > 0], weight[weight > 0]).coef_.reshape(targets.shape[1], -1).T


@lru_cache(maxsize=200_000)
def _hashed_terms(cell: str, tokeniser: str) -> np.ndarray:
    """Remembered, since every fit of every learner reads the same cells. The empty term gives each cell one."""
    terms = {"", *TOKENISERS[tokeniser](cell)}
    return np.array(sorted({zlib.crc32(term.encode(errors="replace")) for term in terms}), dtype=np.uint32)

"""Makes a sparse column for each term of a free text. A term is a word, or two words in a row."""

import zlib
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Output, Step, derived
from stacklab.preprocessing.tokens import TOKENISERS

_MOST_TERMS = 100_000


@dataclass(frozen=True, eq=False)
class Terms(Step):
    """It keeps the terms that occur in two fitting rows or more. Rare terms weigh more, as in TF-IDF.

    TfidfVectorizer would cut every cell into terms again in each fit, and would save the words themselves with the
    model. Here a cell is cut once for all fits, and a model holds only the hashes of its terms.
    """

    hashes: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint32))
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    tokeniser: str = "any_script"

    def fit(self, rows: Rows, columns: list[Column]) -> tuple["Terms", Features]:
        by_row = [_hashed_terms(cell, self.tokeniser) for cell in rows.X]
        hashes, counts = np.unique(np.concatenate(by_row), return_counts=True)
        repeated = max(1, np.count_nonzero(counts > 1))
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(_MOST_TERMS, repeated)])
        fitted = replace(self, hashes=hashes[kept], weights=1 + np.log(len(rows) / counts[kept]))
        return fitted, fitted.transform(rows.X)

    def transform(self, X: np.ndarray) -> sparse.csr_array:
        by_row = [_hashed_terms(cell, self.tokeniser) for cell in X]
        hashes = np.concatenate(by_row)
        row = np.repeat(np.arange(len(X)), [len(terms) for terms in by_row])
        column = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        known = self.hashes[column] == hashes
        row, column = row[known].astype(np.int32), column[known].astype(np.int32)
        return normalize(sparse.csr_array((self.weights[column], (row, column)), shape=(len(X), len(self.hashes))))

    def describe(self, columns: list[Column]) -> list[Column]:
        return derived([f"{columns[0].name} (term {number})" for number in range(len(self.hashes))])

    @property
    def output(self) -> Output:
        return Output.SPARSE


@lru_cache(maxsize=200_000)
def _hashed_terms(cell: str, tokeniser: str) -> np.ndarray:
    """Every cell also has the empty term, so that no row is without one."""
    terms = {"", *TOKENISERS[tokeniser](cell)}
    return np.array(sorted({zlib.crc32(term.encode(errors="replace")) for term in terms}), dtype=np.uint32)

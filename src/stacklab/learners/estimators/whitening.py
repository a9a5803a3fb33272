"""Decorrelating the features, for models that would otherwise see only the few directions of large variance."""

import numpy as np


def whitening(X: np.ndarray, floor: float | None) -> np.ndarray | None:
    """The matrix onto the principal axes, each divided by the root of its variance plus `floor` of the mean one."""
    if floor is None or not np.ptp(X, axis=0).any():
        return None
    centred = X - X.mean(axis=0)
    if len(X) < X.shape[1]:
        _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
        squares, axes = lengths**2, axes.T
    else:
        squares, axes = np.linalg.eigh(centred.T @ centred)
    variances = np.maximum(squares, 0) / len(X)
    return axes / np.sqrt(variances + max(floor, 1e-10) * variances.mean())


def whitened(X: np.ndarray, matrix: np.ndarray | None) -> np.ndarray:
    return X if matrix is None else X @ matrix

"""Tunes two knobs of a faiss index that finds the 10 nearest handwritten digits."""

from typing import NamedTuple

import faiss
import numpy as np
from sklearn.datasets import load_digits

from monotone_games.analysis import Mean, certify

vectors = np.random.default_rng(0).permutation(load_digits().data).astype("float32")
stored, queries = vectors[:800], vectors[800:]
index = faiss.index_factory(64, "IVF20,PQ4x4np,RFlat")
index.train(stored)
index.add(stored)


class Setting(NamedTuple):
    nprobe: int  # inverted lists to scan
    k_factor: int  # candidates per neighbour to rank again by exact distance


def compute_metrics(setting, query):
    parameters = faiss.IndexRefineSearchParameters(
        k_factor=setting.k_factor,
        base_index_params=faiss.SearchParametersIVF(nprobe=setting.nprobe),
    )
    [distances], _ = index.search(query[None], 10, params=parameters)
    exact = np.sort(((stored - query) ** 2).sum(axis=1))
    # By distance, since neighbours can tie.
    return {"recall": np.mean(distances <= exact[9]), "nearest": distances[0] <= exact[0]}


def count_operations(setting):
    """4 table lookups for each of a list's 40 codes, and 64 products for each candidate."""
    return setting.nprobe * 40 * 4 + setting.k_factor * 10 * 64


settings = [Setting(nprobe, k_factor) for nprobe in range(1, 21) for k_factor in range(1, 11)]
constraints = {"recall": Mean(at_least=0.95), "nearest": Mean(at_least=0.97)}

if __name__ == "__main__":
    print(
        certify(compute_metrics, settings, queries, constraints=constraints, cost=count_operations)
    )

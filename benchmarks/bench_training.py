"""Test error and cost of `fit`, beside scikit-learn's early stopping and training to a plateau.

Each data set is halved at random into a training and a test half, and standardised on the first. In
the noisy rows, 20% of the training labels are changed to another class. The model is
`MLPClassifier` with its defaults and at most 1,000 epochs; "plateau" is its own stop, on training
loss. A cell is the mean ± standard error over `--seeds` seeds.

The number of folds in `fit` was chosen on digits and breast cancer, with other seeds. Wine and
Hastie 10.2 (2,000 generated rows) were picked before any run and tuned nothing. The targets for
`fit`'s mean error are 0.8 times that of `early_stopping=True`, and with noisy labels 0.6 times that
of the plateau.

These sets are small, which is a disadvantage for `early_stopping`: it measures accuracy on a tenth
of the rows, which is nine rows for wine.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from monotone_games.analysis.training import fit

TUNING_DATASETS = {
    "digits": partial(datasets.load_digits, return_X_y=True),
    "breast cancer": partial(datasets.load_breast_cancer, return_X_y=True),
}
# Chosen before any result was seen. Change no constant of `fit` to suit them.
HELD_OUT_DATASETS = {
    "wine": partial(datasets.load_wine, return_X_y=True),
    "Hastie 10.2": partial(datasets.make_hastie_10_2, n_samples=2000, random_state=0),
}
LABEL_NOISE = 0.2
MAX_EPOCHS = 1000


def split_dataset(load_dataset, noise, seed):
    """A training half with a fraction `noise` of wrong labels, and a clean test half."""
    X, y = load_dataset()
    classes, y = np.unique(y, return_inverse=True)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, stratify=y, random_state=seed)
    rng = np.random.default_rng(seed)
    corrupted_rows = rng.permutation(len(y))[: round(noise * len(y))]
    y[corrupted_rows] = (
        y[corrupted_rows] + rng.integers(1, len(classes), len(corrupted_rows))
    ) % len(classes)
    scaler = StandardScaler().fit(X)
    return scaler.transform(X), y, scaler.transform(X_test), y_test


def train_with_fit(X, y, seed):
    result = fit(lambda seed: MLPClassifier(random_state=seed), X, y, seed=seed)
    return result.model, len(result.losses)


def train_with_sklearn(X, y, seed, **options):
    model = MLPClassifier(random_state=seed, max_iter=MAX_EPOCHS, **options).fit(X, y)
    return model, model.n_iter_


METHODS = {
    "`fit`": train_with_fit,
    "`early_stopping`": partial(train_with_sklearn, early_stopping=True),
    # The default patience is 10. This shows how much of the gain is patience alone.
    "the same, patience 25": partial(train_with_sklearn, early_stopping=True, n_iter_no_change=25),
    "plateau": train_with_sklearn,
}


def measure_methods(load_dataset, noise, seed):
    """For each method: test error in percent, epochs run, CPU seconds."""
    X, y, X_test, y_test = split_dataset(load_dataset, noise, seed)
    rows = []
    for method in METHODS.values():
        start = time.process_time()
        model, epochs = method(X, y, seed)
        seconds = time.process_time() - start
        rows.append((100 * (1 - model.score(X_test, y_test)), epochs, seconds))
    return rows


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")
    print()


def format_error_ratio(errors, peer, target):
    """Our mean error over a peer's, from an array by condition, seed and method."""
    means = np.mean(errors, axis=(0, 1))
    ratio = means[0] / means[list(METHODS).index(peer)]
    return f"{ratio:.2f} {'met' if ratio <= target else 'missed'}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    warnings.simplefilter("ignore", ConvergenceWarning)
    runs = {
        (name, noise): np.array([measure_methods(load_dataset, noise, seed) for seed in seeds])
        for name, load_dataset in (TUNING_DATASETS | HELD_OUT_DATASETS).items()
        for noise in (0, LABEL_NOISE)
    }
    errors, costs, targets = [], [], []
    for (name, noise), run in runs.items():
        label, error = f"{name}, {'noisy' if noise else 'clean'}", run[..., 0]
        standard_errors = error.std(axis=0, ddof=1) / np.sqrt(len(seeds))
        cells = [
            f"{m:.1f} ± {s:.1f}" for m, s in zip(error.mean(axis=0), standard_errors, strict=True)
        ]
        plateau = format_error_ratio([error], "plateau", 0.6) if noise else ""
        errors.append(
            [label, *cells, format_error_ratio([error], "`early_stopping`", 0.8), plateau]
        )
        _, epochs, seconds = run.mean(axis=0).T
        costs.append(
            [label, *(f"{e:.0f}, {s:.2f} s" for e, s in zip(epochs, seconds, strict=True))]
        )
        costs[-1] += [f"{seconds[0] / seconds[1]:.0f}×", f"{seconds[0] / seconds[-1]:.1f}×"]
    for group in (TUNING_DATASETS, HELD_OUT_DATASETS):
        clean, noisy = ([runs[name, noise][..., 0] for name in group] for noise in (0, LABEL_NOISE))
        early = format_error_ratio(clean + noisy, "`early_stopping`", 0.8)
        targets.append([" and ".join(group), early, format_error_ratio(noisy, "plateau", 0.6)])
    ratios = ["÷ `early_stopping` (target ≤ 0.8)", "÷ plateau, noisy (target ≤ 0.6)"]
    print_table(["test error, %", *METHODS, *ratios], errors)
    print_table(["mean test error of `fit`", *ratios], targets)
    print_table(
        ["epochs run, CPU time", *METHODS, "time ÷ `early_stopping`", "time ÷ plateau"], costs
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

"""The accuracy of Rule 1 and the coverage of Corollary 22 beyond the paper's own example.

Accuracy: the network of `mirroring` trains on eight other Boolean tasks (copying, decoding, parity
and a random function), with 1, 2, 3 or 6 hidden nodes, five scales from 0.1 to 50 and five runs
each. Of these 800 runs, those that reach Rule 1's third step at iteration 2,000 are scored.
Continuing was useful if the cost was 25%, or 50%, lower at iteration 20,000. Chance has a balanced
accuracy of 0.5.

Overfitting: Rule 1 is applied every 25 epochs to `MLPClassifier`, on the noisy digits and breast
cancer sets of bench_training.py, with five seeds.

Coverage: `MLPClassifier` trains at the learning rate 0.01 on clean labels, 20 times for each data
set. Corollary 22's 95% interval is compared with the error on the test half, after 10 epochs and
once no training mistake is left.
"""

import itertools
import warnings

import numpy as np
from bench_training import (
    HELD_OUT_DATASETS,
    LABEL_NOISE,
    MAX_EPOCHS,
    TUNING_DATASETS,
    print_table,
    split_dataset,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from monotone_games.analysis.training import corollary_22, rule_1
from monotone_games.analysis.training.perceptron import compute_cost_curves

DECISION_ITERATION, FINAL_ITERATION = 2000, 20000
# Continuing was useful if the cost then fell by this fraction. Both lie between what the
# paper counts as failure and as success in Figure 15.
USEFUL_DECREASES = (0.25, 0.5)
SEEDS = range(5)
BINARY_DATASETS = {
    "breast cancer": TUNING_DATASETS["breast cancer"],
    "Hastie 10.2": HELD_OUT_DATASETS["Hastie 10.2"],
}


def generate_boolean_tasks():
    def list_bit_vectors(n):
        return np.array(list(itertools.product((0.0, 1.0), repeat=n)))

    rng = np.random.default_rng(0)
    yield np.eye(6), np.eye(6)
    yield np.eye(14), np.eye(14)
    yield list_bit_vectors(3), np.eye(8)
    yield list_bit_vectors(4), list_bit_vectors(4)
    yield list_bit_vectors(4), rng.integers(2, size=(16, 3)).astype(float)
    for n in (2, 3, 4):
        yield list_bit_vectors(n), list_bit_vectors(n).sum(axis=1, keepdims=True) % 2


def generate_plateau_runs():
    """For each run that is on a plateau, Rule 1's advice and how far its cost then fell."""
    grid = itertools.product(generate_boolean_tasks(), (1, 2, 3, 6), (0.1, 0.5, 2, 10, 50))
    for seed, ((X, Y), hidden, scale) in enumerate(grid):
        restarts = compute_cost_curves(
            X, Y, hidden, scale, DECISION_ITERATION, restarts=20, seed=2 * seed
        )
        for run in compute_cost_curves(
            X, Y, hidden, scale, FINAL_ITERATION, restarts=5, seed=2 * seed + 1
        ):
            advice = rule_1(run[: DECISION_ITERATION + 1], restarts)
            if advice.ratio is not None:
                yield advice.should_continue, 1 - run[-1] / run[DECISION_ITERATION]


def report_plateau_decisions():
    should_continue, decrease = map(np.array, zip(*generate_plateau_runs(), strict=True))
    rows = []
    for threshold in USEFUL_DECREASES:
        is_useful = decrease >= threshold
        accuracies = should_continue[is_useful].mean(), (~should_continue[~is_useful]).mean()
        cells = [
            f"{accuracies[0]:.0%} of {is_useful.sum()}",
            f"{accuracies[1]:.0%} of {(~is_useful).sum()}",
        ]
        rows.append([f"{threshold:.0%}", *cells, f"{np.mean(accuracies):.2f}"])
    header = ["continues where useful", "stops where not useful", "balanced accuracy"]
    print_table(["useful decrease", *header], rows)


def train_by_rule_1(X, y, seed):
    """Applies Rule 1 every 25 epochs."""

    def run_restart(restart_seed):
        epochs = len(model.loss_curve_)
        run = MLPClassifier(
            random_state=1000 + restart_seed, max_iter=epochs, n_iter_no_change=epochs
        )
        return run.fit(X, y).loss_curve_

    model = MLPClassifier(random_state=seed)
    for epoch in range(1, MAX_EPOCHS + 1):
        model.partial_fit(X, y, classes=np.unique(y))
        if epoch % 25 == 0 and not rule_1(model.loss_curve_, run_restart).should_continue:
            break
    return model, epoch


def report_overfitting():
    rows = []
    for name, load_dataset in TUNING_DATASETS.items():
        results = []
        for seed in SEEDS:
            X, y, X_test, y_test = split_dataset(load_dataset, LABEL_NOISE, seed)
            model, epochs = train_by_rule_1(X, y, seed)
            results.append([epochs, 1 - model.score(X, y), 1 - model.score(X_test, y_test)])
        epochs, *errors = np.mean(results, axis=0)
        rows.append([f"{name}, noisy", f"{epochs:.0f}", *(f"{error:.1%}" for error in errors)])
    print_table(["stopped by Rule 1", "epochs", "training error", "test error"], rows)


def generate_intervals(load_dataset, seed):
    """Corollary 22 and the test error, after 10 epochs and once no mistake is left."""
    X, y, X_test, y_test = split_dataset(load_dataset, 0, seed)
    model = MLPClassifier(random_state=seed, learning_rate_init=0.01)
    # scikit-learn draws the weights only in a first step; one example barely moves them.
    model.partial_fit(X[:1], y[:1], classes=[0, 1])
    mistakes = [np.sum(model.predict(X) != y)]
    for epoch in range(1, MAX_EPOCHS + 1):
        mistakes.append(np.sum(model.partial_fit(X, y).predict(X) != y))
        if epoch == 10 or mistakes[-1] == 0:
            stage = "after 10 epochs" if mistakes[-1] else "no mistake left"
            yield stage, (*corollary_22(mistakes, len(y)), 1 - model.score(X_test, y_test))
        if mistakes[-1] == 0:
            return


def report_coverage():
    rows = []
    for name, load_dataset in BINARY_DATASETS.items():
        runs = [dict(generate_intervals(load_dataset, seed)) for seed in range(20)]
        for stage in ("after 10 epochs", "no mistake left"):
            lower, upper, error = np.array([run[stage] for run in runs if stage in run]).T
            covered = f"{np.sum((lower <= error) & (error <= upper))} of {len(error)}"
            interval = f"{lower.mean():.1%} to {upper.mean():.1%}"
            rows.append([f"{name}, {stage}", interval, f"{error.mean():.1%}", covered])
    print_table(["Corollary 22 at 95%", "mean interval", "mean test error", "covered"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        report_plateau_decisions()
        report_overfitting()
        report_coverage()

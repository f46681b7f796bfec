"""Trains a scikit-learn model on every example, with restarts on folds for early stopping."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.errors import InputError, MonotoneError
from ...core.user_code import get_signature
from .early_stopping import (
    DEFAULT_MAX_EPOCHS,
    DEFAULT_PATIENCE,
    RESTART_COUNT,
    RowIndices,
    StopRule,
    split_folds,
)

try:
    from sklearn.base import BaseEstimator, is_classifier, is_regressor
    from sklearn.utils import _safe_indexing, check_array, indexable
    from sklearn.utils.multiclass import type_of_target
except ModuleNotFoundError as error:
    raise MonotoneError('fit needs scikit-learn: pip install ".[training]"') from error


@dataclass(frozen=True)
class Fitted[Model]:
    """The main model as it was after `epochs` epochs, and the out-of-fold loss of every epoch."""

    model: Model
    epochs: int
    reason: str
    losses: tuple[float, ...] = field(repr=False)


def fit[Model](
    make_model: Callable[[int], Model],
    X: Any,
    y: ArrayLike,
    *,
    seed: int = 0,
    patience: int = DEFAULT_PATIENCE,
    max_epochs: int = DEFAULT_MAX_EPOCHS,
) -> Fitted[Model]:
    """Trains `make_model(seed)` on all of X and y, one `partial_fit` an epoch.

    Three restarts, each without one fold, train in lockstep with it. The result has the model as
    it was at the epoch with the lowest loss on their held-out rows.

    `X` is an array, list, sparse matrix or data frame. `y` has one class, or one or more numbers,
    for each row. `seed` fixes the folds, the order of rows and the models' seeds.

    One epoch is selected and none are averaged, so a model whose quality varies widely between
    epochs, such as `SGDClassifier` at its default learning rate, gains little. On clean data the
    loss can decrease slowly for hundreds of epochs; `max_epochs` bounds that.
    """
    rule = StopRule(patience, max_epochs)
    rng = np.random.default_rng(seed)
    main_model, *restarts = _create_models(
        make_model, [seed, *rng.integers(2**31, size=RESTART_COUNT).tolist()]
    )
    dataset = _Dataset(X, y, is_classification=_is_classifier(main_model))
    folds = split_folds(dataset.y, seed)
    best_model = main_model
    while not rule.done:
        # Given a fixed random_state, scikit-learn would repeat one order of rows in every epoch.
        dataset.train_epoch(main_model, rng.permutation(len(dataset.y)))
        errors = []
        for restart, (training_rows, held_out_rows) in zip(restarts, folds, strict=True):
            dataset.train_epoch(restart, rng.permutation(training_rows))
            errors.append(dataset.compute_squared_errors(restart, held_out_rows))
        if rule.observe(np.concatenate(errors).mean()):
            best_model = copy.deepcopy(main_model)
    reason = str(rule.reason)
    if rule.best_loss >= dataset.constant_loss:
        reason += (
            f" A constant guess does as well ({dataset.constant_loss:.4g}):"
            " check the scale of the data and the learning rate."
        )
    return Fitted(best_model, rule.best_epoch, reason, tuple(rule.losses))


def _create_models[Model](make_model: Callable[[int], Model], seeds: list[int]) -> list[Model]:
    if hasattr(make_model, "fit") or not callable(make_model):
        raise InputError(
            "make_model must be a function from a seed to a new model, "
            "such as lambda seed: MLPClassifier(random_state=seed)"
        )
    models = [make_model(seed) for seed in seeds]
    if not hasattr(models[0], "partial_fit"):
        raise InputError(
            f"make_model returned a {type(models[0]).__name__} without partial_fit, "
            "which cannot be trained an epoch at a time"
        )
    # One shared model would have seen the rows that it is evaluated on.
    if len({id(model) for model in models}) < len(models):
        raise InputError("make_model returned the same object twice; it must make a new model")
    return models


def _is_classifier(model: Any) -> bool:
    if not isinstance(model, BaseEstimator):
        return "classes" in get_signature(model.partial_fit).parameters
    if not is_classifier(model) and not is_regressor(model):
        raise InputError(f"{type(model).__name__} is neither a classifier nor a regressor")
    return bool(is_classifier(model))


class _Dataset:
    """X and y, and the operations that differ between classification and regression."""

    def __init__(self, X: Any, y: ArrayLike, *, is_classification: bool) -> None:
        try:
            self.y: NDArray[Any] = check_array(
                y, ensure_2d=False, dtype=None if is_classification else float, input_name="y"
            )
            self.X, _ = indexable(X, self.y)
            if self.y.shape[1:] == (1,):
                self.y = self.y.ravel()
            target_type = type_of_target(self.y, input_name="y") if is_classification else None
        except (TypeError, ValueError) as error:
            raise InputError(f"X and y are not usable: {error}") from error
        if target_type == "unknown":
            raise InputError("y holds None or other objects; classes must be numbers or strings")
        if target_type not in (None, "binary", "multiclass"):
            raise InputError(
                f"a classifier needs one class for each example, but y is {target_type}"
            )
        self.classes: NDArray[Any] | None = None
        if is_classification:
            self.classes, counts = np.unique(self.y, return_counts=True)
            if len(counts) < 2:
                raise InputError(f"a classifier needs two classes, but all of y is {self.y[0]}")
            self.constant_loss = float(1 - np.sum((counts / len(self.y)) ** 2))
        else:
            self.constant_loss = float(self.y.var(axis=0).sum())

    def train_epoch(self, model: Any, rows: RowIndices) -> None:
        options = {} if self.classes is None else {"classes": self.classes}
        model.partial_fit(_safe_indexing(self.X, rows), self.y[rows], **options)

    def compute_squared_errors(self, model: Any, rows: RowIndices) -> NDArray[np.float64]:
        """One for each row; over class probabilities, their mean is the Brier score."""
        X, y = _safe_indexing(self.X, rows), self.y[rows]
        if self.classes is None:
            residuals = np.reshape(model.predict(X), y.shape) - y
        elif hasattr(model, "predict_proba"):
            residuals = model.predict_proba(X) - (y[:, None] == self.classes)
        else:
            # A hard prediction is a one-hot vector, whose squared error is 0 or 2.
            return np.where(model.predict(X) == y, 0.0, 2.0)
        return np.asarray(np.square(residuals).reshape(len(rows), -1).sum(axis=1), dtype=np.float64)

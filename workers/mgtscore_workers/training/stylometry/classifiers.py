"""The paper's five classifiers, with their libraries' default settings, and their export."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.svm import LinearSVC

from mgtscore.metrics.columns import Floats, Ints, Mask
from mgtscore_workers.detectors.stylometry.features import Cells
from mgtscore_workers.detectors.stylometry.predictors import LEAF, Linear, Trees

log = logging.getLogger(__name__)

_MOST_ITERATIONS = 1000
_SVM_TOLERANCE = 0.1  # LIBLINEAR's own for this solver.


class Fitted(NamedTuple):
    estimator: Any
    predictor: Linear | Trees
    gives_logits: bool = True
    """Or else the predictor's outputs are probabilities already."""


class Task(NamedTuple):
    matrix: sparse.csr_array
    classes: Ints
    folds: Ints
    """For a classifier that cross-validates within its training rows."""
    seed: int


def _logistic_regression(task: Task) -> Fitted:
    model = LogisticRegression(max_iter=_MOST_ITERATIONS).fit(task.matrix, task.classes)
    return Fitted(model, _linear(model, 1))


def _linear_svm(task: Task) -> Fitted:
    """An SVM has no probabilities. A temperature gives some, and changes no prediction."""
    svm = LinearSVC(dual=True, tol=_SVM_TOLERANCE, random_state=task.seed)
    model = CalibratedClassifierCV(
        svm, method="temperature", cv=PredefinedSplit(task.folds), ensemble=False
    ).fit(task.matrix, task.classes)
    (calibrated,) = model.calibrated_classifiers_
    # A lone margin x stands for the two logits -x and x.
    sides = 2 if len(model.classes_) == 2 else 1
    return Fitted(model, _linear(calibrated.estimator, sides * calibrated.calibrators[0].beta_))


def _random_forest(task: Task) -> Fitted:
    model = RandomForestClassifier(n_jobs=-1, random_state=task.seed).fit(task.matrix, task.classes)
    trees = [_sklearn_tree(each.tree_, 1 / model.n_estimators) for each in model.estimators_]
    return Fitted(model, _joined(trees, len(model.classes_)), gives_logits=False)


def _gradient_boosting(task: Task) -> Fitted:
    model = GradientBoostingClassifier(random_state=task.seed).fit(task.matrix, task.classes)
    trees = [_sklearn_tree(each.tree_, model.learning_rate) for each in model.estimators_.flat]
    return Fitted(model, _boosted(trees, model.decision_function(_empty_row(task))))


def _xgboost(task: Task) -> Fitted:
    from xgboost import XGBClassifier

    model = XGBClassifier(random_state=task.seed).fit(task.matrix, task.classes)
    learner = json.loads(model.get_booster().save_raw("json"))["learner"]
    trees = list(map(_xgboost_tree, learner["gradient_booster"]["model"]["trees"]))
    return Fitted(model, _boosted(trees, model.predict(_empty_row(task), output_margin=True)))


CLASSIFIERS: dict[str, Callable[[Task], Fitted]] = {
    "logistic-regression": _logistic_regression,
    "random-forest": _random_forest,
    "linear-svm": _linear_svm,
    "gradient-boosting": _gradient_boosting,
    "xgboost": _xgboost,
}


def _linear(model: Any, scale: float) -> Linear:
    if np.max(model.n_iter_) >= model.max_iter:
        log.warning("%s stopped before converging. Try +tfidf in --features.", type(model).__name__)
    return Linear((scale * model.coef_).astype(np.float32), scale * model.intercept_.astype(float))


class _Tree(NamedTuple):
    column: Ints
    threshold: Floats
    absent: Mask
    children: Ints
    value: Floats


def _sklearn_tree(tree: Any, scale: float) -> _Tree:
    children = np.column_stack([tree.children_left, tree.children_right])
    return _Tree(
        tree.feature, tree.threshold, tree.threshold < 0, children, scale * tree.value[:, 0]
    )


def _xgboost_tree(tree: dict[str, Any]) -> _Tree:
    conditions = np.array(tree["split_conditions"], np.float32)  # A leaf's is its value.
    return _Tree(
        np.array(tree["split_indices"]),
        np.nextafter(conditions, np.float32(-np.inf)).astype(float),  # A tie goes to the right.
        np.array(tree["default_left"]) == 0,
        np.column_stack([tree["left_children"], tree["right_children"]]),
        conditions[:, None].astype(float),
    )


def _joined(trees: Sequence[_Tree], outputs: int) -> Trees:
    sizes = [len(tree.column) for tree in trees]
    roots = np.cumsum(sizes) - sizes
    nodes = _Tree(*map(np.concatenate, zip(*trees, strict=True)))
    return Trees(
        roots.astype(np.int32),
        np.where(nodes.children[:, 0] < 0, LEAF, nodes.column).astype(np.int32),
        nodes.threshold,
        nodes.absent,
        (nodes.children + np.repeat(roots, sizes)[:, None]).astype(np.int32),
        nodes.value.astype(np.float32),
        np.zeros(outputs),
    )


def _boosted(trees: Sequence[_Tree], logits_of_nothing: Floats) -> Trees:
    """Boosting starts from a constant: what the trees leave unexplained of any row's logits."""
    joined = _joined(trees, logits_of_nothing.size)
    nothing = Cells(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0, np.float32))
    return replace(joined, bias=logits_of_nothing.ravel() - joined.outputs(nothing, 1)[0])


def _empty_row(task: Task) -> sparse.csr_array:
    return sparse.csr_array((1, task.matrix.shape[1]), dtype=np.float32)

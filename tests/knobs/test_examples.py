import runpy
from pathlib import Path

import numpy as np
import pytest

from monotone_games.analysis import certify

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_certified_faiss_setting_holds_on_all_queries():
    pytest.importorskip("faiss").omp_set_num_threads(1)  # idle OpenMP threads busy-wait
    example = runpy.run_path(str(EXAMPLES / "nprobe.py"))
    compute_metrics, queries, cost = (
        example["compute_metrics"],
        example["queries"],
        example["count_operations"],
    )
    settings, constraints = example["settings"], example["constraints"]
    result = certify(compute_metrics, settings, queries, constraints=constraints, cost=cost)
    metrics = [compute_metrics(result.setting, query) for query in queries]
    for name, constraint in constraints.items():
        assert np.mean([row[name] for row in metrics]) >= constraint.at_least
    assert result.cost < cost(settings[-1]) / 2
    assert result.calls < len(settings) * len(queries) / 20


def test_the_certified_cascade_meets_its_precision_target():
    example = runpy.run_path(str(EXAMPLES / "cascade.py"))
    compute_metrics, cases = example["compute_metrics"], example["cases"]
    options = {"constraints": example["constraints"], "strategy": "fixed-sequence"}
    result = certify(compute_metrics, example["thresholds"], cases, **options)
    precisions = [compute_metrics(result.setting, case)["precision"] for case in cases]
    assert np.mean([value for value in precisions if value is not None]) >= 0.93
    assert example["compute_deferral_rate"](result.setting) < 0.3

"""A small model labels the digits that it is sure of as odd or even, and defers the others."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from monotone_games.analysis import Mean, Ratio, certify

images, digits = load_digits(return_X_y=True)
is_odd = digits % 2 == 1
training, cases = np.split(np.random.default_rng(0).permutation(len(images)), [600])
small_model = LogisticRegression().fit(images[training] / 16, is_odd[training])
large_model = SVC(C=10).fit(images[training], is_odd[training])

# Every threshold reuses these predictions, so calls are cheap and labelled cases are scarce.
probabilities = small_model.predict_proba(images / 16)
confidence, small_answers = probabilities.max(axis=1), probabilities.argmax(axis=1) == 1
large_answers = large_model.predict(images)


def compute_metrics(threshold, case):
    answer = small_answers[case] if confidence[case] >= threshold else large_answers[case]
    return {
        "precision": is_odd[case] if answer else None,
        "accuracy_drop": int(large_answers[case] == is_odd[case]) - int(answer == is_odd[case]),
    }


def compute_deferral_rate(threshold):
    return np.mean(confidence[cases] < threshold)


thresholds = [percent / 100 for percent in range(50, 101)]
constraints = {
    "precision": Ratio(at_least=0.93),
    "accuracy_drop": Mean(at_most=0.03, bounds=(-1, 1)),
}

if __name__ == "__main__":
    result = certify(
        compute_metrics, thresholds, cases, constraints=constraints, strategy="fixed-sequence"
    )
    print(result)
    print(f"\nIt defers {compute_deferral_rate(result.setting):.0%} of cases to the large model.")

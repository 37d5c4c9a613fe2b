import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.planted_readers import planted_places, shuffled
from corax.perception import results
from corax.perception.auc import Auc
from corax.perception.experiments import SELECTED, Experiment, Scheme, trials
from corax.perception.fitting import Examples
from corax.perception.places import Kind
from corax.perception.predictor import Predictor


@pytest.fixture(scope="module")
def places():
    return planted_places(cases=24, readers=3)


def trial_of(places, experiment, scheme, reader=None):
    wanted = (experiment, scheme, reader, SELECTED)
    every = trials(places, True, 1000)
    return next(t for t in every if (t.experiment, t.scheme, t.reader, t.features) == wanted)


def prompting(places):
    errors = [each for each in trials(places, True, 1000) if each.experiment is Experiment.ERROR]
    why_not, allowed = results.prompting(results.run(errors, 1000))
    return why_not, [each.trial.reader for each in allowed]


def test_every_experiment_finds_the_planted_effect(places):
    tables = results.tables(results.run(trials(places, True, 1000), 1000))
    assert [len(rows) for rows in tables.values()] == [16, 7, 7]
    for rows in tables.values():
        assert all(row["auc"]["low"] > 0.55 for row in rows)
    assert "dwell_ms" in tables["decision"][0]["selected"]
    assert tables["error"][0]["auc"]["low"] > tables["error"][0]["baseline"]["auc"]["high"]


@pytest.mark.parametrize("experiment", Experiment)
def test_shuffled_labels_give_chance(places, experiment):
    trial = trial_of(places, experiment, Scheme.GROUP)
    outcomes = results.run([shuffled(trial, seed) for seed in range(10)], 1000)
    assert 0.38 < np.mean([each.auc.value for each in outcomes]) < 0.56


@pytest.mark.parametrize(("scheme", "reader"), [("group", None), ("others", 2), ("individual", 2)])
def test_nothing_withheld_reaches_a_folds_model(places, scheme, reader):
    changed = places.copy()
    withheld = (places["case"] == 1) | ((places["reader"] == 2) & (scheme == "others"))
    changed["wrong"][withheld] ^= 1
    changed["texture"][withheld] *= 5
    before, after = (trial_of(each, "error", scheme, reader) for each in (places, changed))
    own, other = before.folds[:2]
    assert after.fit(own).weights == pytest.approx(before.fit(own).weights)
    assert after.fit(own).threshold == pytest.approx(before.fit(own).threshold)
    assert after.fit(other).weights != pytest.approx(before.fit(other).weights)


def test_selection_takes_what_matters_and_no_copy_of_it(places):
    rows, random = places[:1000].copy(), np.random.default_rng(0)
    rows["texture"] = random.random((1000, 54))
    rows["texture"][:, 1], rows["texture"][:, 2] = rows["texture"][:, 0], 7
    labels = rows["texture"][:, 0] + rows["texture"][:, 4] > 1
    examples = Examples(rows, labels, ["contrast", "entropy", "sd", "homogeneity", "energy"])
    predictor = examples.fit(np.zeros(1000, bool), select=True)
    assert set(predictor.weights) in ({"entropy", "energy"}, {"sd", "energy"})
    assert Predictor.from_json(predictor.to_json()) == predictor


def test_the_auc_is_scikit_learns_and_copies_within_a_case_add_no_certainty():
    random = np.random.default_rng(0)
    labels, case = random.random(200) < 0.3, np.arange(200)
    scores = (random.normal(size=200) + labels).round()
    auc = Auc.of(scores, labels, case)
    assert auc.value == pytest.approx(roc_auc_score(labels, scores))
    copied = Auc.of(*(each.repeat(10) for each in (scores, labels, case)))
    assert copied.interval == pytest.approx(auc.interval)
    draws = random.integers(200, size=(300, 200))
    spread = np.std([Auc.of(scores[drawn], labels[drawn], case).value for drawn in draws])
    assert np.ptp(auc.interval) == pytest.approx(3.92 * spread, rel=0.15)


def test_too_little_data_gets_a_sentence(places):
    few = places[places["case"] <= 3]
    tables = results.tables(results.run(trials(few, True, 1000), 1000))
    assert all("Too little data" in row["note"] for rows in tables.values() for row in rows)
    assert prompting(few) == ("The error model needs errors on at least 10 cases.", [])


def test_a_reader_like_the_others_gets_the_groups_model(places):
    assert prompting(places) == ("", [None])


def test_a_reader_who_errs_in_their_own_way_gets_their_own_model(places):
    odd, own = places.copy(), (places["reader"] == 2) & (places["kind"] <= Kind.TILE)
    contrast = odd["texture"][own, 2]
    odd["wrong"][own] = contrast < np.quantile(contrast, 0.05)
    assert 2 in prompting(odd)[1]


def test_no_model_prompts_unless_it_beats_chance_and_the_baseline(places):
    changed = places.copy()
    changed["wrong"] = np.random.default_rng(0).permutation(places["wrong"])
    assert prompting(changed) == ("The error model does not yet do better than chance.", [])
    changed["wrong"] = ~places["reported"] & (places["dwell_ms"] < 1000)
    assert "baseline" in prompting(changed)[0]

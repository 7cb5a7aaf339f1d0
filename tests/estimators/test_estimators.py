import pickle

import numpy as np
import pandas
import polars
import pytest
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from voiceclust.errors import VoiceclustError
from voiceclust.estimators import C45Classifier, TreeClassifier, TreeRegressor, UnitClusterer

random = np.random.default_rng(0)
PHONE, PLACE = random.choice(["a", "i", "t", "ʃ"], 240), random.random(240).round(2)
MS = 50 + 50 * (PHONE < "j") + 30 * (PLACE > 0.6) + random.normal(0, 5, 240)
CLASSES = np.where(MS > 75, "long", "short")
VECTORS = np.column_stack([MS, 40 * (PHONE == "a") + random.normal(0, 5, 240)])
SQUARES = ((VECTORS[:, None] - VECTORS) ** 2).sum(axis=2)
FRAME = pandas.DataFrame({"phone": PHONE, "place": PLACE})
EVERY = [
    (TreeRegressor(), MS),
    (TreeClassifier(), CLASSES),
    (C45Classifier(), CLASSES),
    (UnitClusterer(), VECTORS),
    (UnitClusterer(metric="precomputed"), SQUARES),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [TreeRegressor(), TreeClassifier(), C45Classifier()], ids=repr)
def test_scikit_learns_checks(estimator):
    assert sum(result["status"] == "passed" for result in check_estimator(estimator)) > 50


@pytest.mark.parametrize(("estimator", "target"), EVERY)
def test_pipeline_clone_and_grid_search(estimator, target):
    name = "tree__min_cases" if isinstance(estimator, C45Classifier) else "tree__min_samples_leaf"
    pipeline = Pipeline([("same", FunctionTransformer()), ("tree", clone(estimator))])
    search = GridSearchCV(
        pipeline, {name: [200, 10]}, cv=KFold(3, shuffle=True, random_state=0), error_score="raise"
    )
    assert search.fit(FRAME, target).best_params_ == {name: 10}
    assert pickle.loads(pickle.dumps(search)).predict(FRAME).tolist() == search.predict(FRAME).tolist()


@pytest.mark.parametrize(("estimator", "target"), EVERY[:4])
def test_every_kind_of_input_gives_one_tree(estimator, target):
    phones = [None if row % 9 == 0 else phone for row, phone in enumerate(PHONE.tolist())]
    places = [None if row % 7 == 0 else place for row, place in enumerate(PLACE.tolist())]
    columns = {"phone": phones, "place": places}
    frame, rows = pandas.DataFrame(columns), list(zip(phones, places, strict=True))
    inputs = [
        frame, frame.astype(object), frame.convert_dtypes(), frame.astype({"phone": "category"}),
        polars.DataFrame(columns), polars.DataFrame(columns).cast({"phone": polars.Categorical}),
        rows, np.array(rows, object), frame.convert_dtypes().to_numpy(),
    ]  # fmt: skip
    first, *others = (clone(estimator).fit(data, target).predict(data).tolist() for data in inputs)
    assert len(set(first)) > 1
    assert all(other == first for other in others)


def test_lists_keep_their_numbers_beside_text():
    rows = list(zip(PHONE.tolist(), PLACE.tolist(), strict=True))
    assert [field.values is None for field in TreeRegressor().fit(rows, MS).tree_.fields] == [False, True]


def test_predictions_equal_scikit_learns_on_numbers():
    features, weights = random.normal(size=(240, 3)).astype(np.float32), random.uniform(1, 2, 240)
    ours, theirs = (
        kind(max_depth=4).fit(features, VECTORS, weights) for kind in (TreeRegressor, DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours.predict(features), theirs.predict(features))


def test_an_unknown_value_mixes_the_branches():
    tree = TreeRegressor(ccp_alpha="1se").fit(FRAME, MS)
    assert 4 <= tree.get_n_leaves() <= 6
    assert tree.predict(pandas.DataFrame({"phone": [None], "place": [None]})) == pytest.approx(MS.mean())


def test_categorical_features_are_not_ordered():
    codes, classes = np.arange(60)[:, None] % 3, np.arange(60) % 3 == 1
    tree = TreeClassifier(categorical_features=[0], max_depth=1).fit(codes, classes)
    assert tree.score(codes.astype(float), classes) == 1


@pytest.mark.parametrize("estimator", [TreeClassifier(max_depth=1), C45Classifier(min_cases=30)], ids=repr)
def test_boosting_with_weights_that_sum_to_one(estimator):
    features = np.random.default_rng(1).normal(size=(300, 2))
    classes = features.sum(axis=1) > 0
    boosted = AdaBoostClassifier(estimator, n_estimators=15, random_state=0).fit(features, classes)
    assert boosted.score(features, classes) > clone(estimator).fit(features, classes).score(features, classes)


def test_squared_distances_cluster_as_their_vectors_do():
    by_matrix = UnitClusterer(metric="precomputed").fit(FRAME, SQUARES)
    by_vectors = UnitClusterer().fit(FRAME, VECTORS)
    assert by_matrix.labels_.tolist() == by_vectors.labels_.tolist() == by_vectors.predict(FRAME).tolist()
    assert by_vectors.cluster_centers_[3] == pytest.approx(VECTORS[by_vectors.labels_ == 3].mean(axis=0))


def test_cross_validation_takes_the_right_part_of_the_matrix():
    training, test = next(KFold(3, shuffle=True, random_state=0).split(FRAME))
    tree = UnitClusterer(metric="precomputed").fit(FRAME.iloc[training], SQUARES[np.ix_(training, training)])
    clusters = zip(test, tree.predict(FRAME.iloc[test]), strict=True)
    wanted = np.mean([SQUARES[unit, training[tree.labels_ == cluster]].mean() for unit, cluster in clusters])
    assert cross_val_score(tree, FRAME, SQUARES, cv=[(training, test)]) == pytest.approx([-wanted])


@pytest.mark.parametrize(
    ("estimator", "features", "target", "cause"),
    [
        (UnitClusterer(metric="precomputed"), FRAME, np.tril(SQUARES), "symmetric"),
        (TreeRegressor(), FRAME.assign(place=np.inf), MS, "infinity"),
        (TreeRegressor(), FRAME.assign(day=pandas.Timestamp(0)), MS, "'day' is of type"),
        (TreeRegressor(categorical_features=["plac"]), FRAME, MS, "did you mean 'place'"),
        (TreeClassifier(criterion="twoing"), FRAME, CLASSES, "one of gini"),
        (C45Classifier(confidence=25), FRAME, CLASSES, "confidence level"),
    ],
)
def test_mistakes_are_named(estimator, features, target, cause):
    with pytest.raises(VoiceclustError, match=cause):
        estimator.fit(features, target)


def test_numbers_in_an_array_of_text_stay_numbers():
    array = np.column_stack([PHONE, PLACE])
    wanted = TreeRegressor(max_depth=3).fit(FRAME, MS).predict(FRAME)
    assert TreeRegressor(max_depth=3).fit(array, MS).predict(array).tolist() == wanted.tolist()
    assert TreeRegressor(categorical_features=[1]).fit(array, MS).tree_.fields[1].values is not None


def test_categories_that_are_numbers_match_in_either_precision():
    tones = np.array([[0.1], [0.2], [0.3]])
    fitted = TreeRegressor(categorical_features=[0]).fit(tones.astype(np.float32), [1, 2, 3])
    assert fitted.predict(tones).tolist() == [1, 2, 3]


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame])
@pytest.mark.parametrize(("fitted", "asked"), [("f4", "f8"), ("f8", "f4")])
def test_c45_predicts_alike_in_either_precision(frame, fitted, asked):
    step = np.arange(90) % 9
    classifier = C45Classifier().fit(frame({"x": (step / 7).astype(fitted)}), step)
    assert classifier.predict(frame({"x": (step / 7).astype(asked)})).tolist() == step.tolist()

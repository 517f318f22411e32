"""The families of models that the manual supports, and the steps that may come before them."""

from collections.abc import Callable
from dataclasses import dataclass

from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier, XGBRegressor


@dataclass(frozen=True)
class Task:
    classes: int  # 0 for a regressor
    native_categories: list  # the columns that reach the model as categories


@dataclass(frozen=True)
class Family:
    draw: Callable  # from a random source and a Task to an estimator
    classes: tuple = (0, 2, 2, 2, 3, 4)
    takes_nan: bool = True
    takes_categories: bool = False
    is_linear: bool = False


def decision_tree(random, task):
    kind = tree.DecisionTreeClassifier if task.classes else tree.DecisionTreeRegressor
    return kind(max_depth=random.choice([1, 2, 3, None]), random_state=random.randrange(100))


def forest(random, task):
    if task.classes:
        kinds = [ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier]
    else:
        kinds = [ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor]
    # An even number of full-grown trees often ties.
    trees = random.choice([2, 4, 5])
    return random.choice(kinds)(trees, max_depth=random.choice([2, None]), random_state=0)


def bagging(random, task):
    return ensemble.BaggingClassifier(decision_tree(random, task), 4, random_state=0)


def gradient_boosting(random, task):
    if task.classes:
        kind = ensemble.GradientBoostingClassifier
    else:
        kind = ensemble.GradientBoostingRegressor
    return kind(n_estimators=6, learning_rate=0.5, max_depth=random.randint(1, 3), random_state=0)


def histogram_boosting(random, task):
    if task.classes:
        kind = ensemble.HistGradientBoostingClassifier
    else:
        kind = ensemble.HistGradientBoostingRegressor
    return kind(max_iter=5, learning_rate=0.5, max_depth=random.randint(1, 3), min_samples_leaf=3)


def hard_vote(random, task):
    return ensemble.VotingClassifier(voters(random, task), voting="hard")


def soft_vote(random, task):
    members = [*voters(random, task), ("forest", forest(random, task))]
    weights = [random.randint(1, 3) for _ in members]
    return ensemble.VotingClassifier(members, voting="soft", weights=weights)


def voters(random, task):
    """Trees that disagree, since each split sees one column."""
    trees = [decision_tree(random, task) for _ in range(random.randint(2, 5))]
    return [(f"tree{number}", one.set_params(max_features=1)) for number, one in enumerate(trees)]


def adaboost(random, task):
    stump = tree.DecisionTreeClassifier(max_depth=random.randint(1, 2))
    return ensemble.AdaBoostClassifier(stump, n_estimators=random.randint(2, 6), random_state=0)


def linear(random, task):
    if not task.classes:
        return random.choice([linear_model.Ridge(), linear_model.Lasso(0.05), svm.LinearSVR()])
    return random.choice(
        [
            linear_model.LogisticRegression(),
            linear_model.LogisticRegression(),
            linear_model.RidgeClassifier(),
            linear_model.Perceptron(),
            LinearDiscriminantAnalysis(),
            OneVsRestClassifier(linear_model.LogisticRegression()),
            svm.LinearSVC(random_state=0),
        ]
    )


def support_vectors(random, task):
    kind = svm.SVC if task.classes else svm.SVR
    return kind(kernel="linear", C=random.choice([0.1, 1]), max_iter=2000)


def xgboost(random, task):
    kind = XGBClassifier if task.classes else XGBRegressor
    return kind(
        n_estimators=random.choice([3, 12]),
        max_depth=random.randint(1, 3),
        min_child_weight=0,
        enable_categorical=bool(task.native_categories),
        n_jobs=1,
    )


def lightgbm(random, task):
    kind = LGBMClassifier if task.classes else LGBMRegressor
    return kind(
        n_estimators=random.choice([3, 8]),
        num_leaves=random.choice([2, 5]),
        learning_rate=0.5,
        min_child_samples=2,
        min_data_in_bin=1,
        min_data_per_group=2,
        zero_as_missing=random.random() < 0.15,
        n_jobs=1,
        verbose=-1,
    )


def catboost(random, task):
    kind = CatBoostClassifier if task.classes else CatBoostRegressor
    return kind(
        iterations=6,
        depth=random.randint(1, 3),
        learning_rate=0.5,
        cat_features=tuple(task.native_categories) or None,
        one_hot_max_size=random.choice([2, 10]),
        max_ctr_complexity=1,
        thread_count=1,
        allow_writing_files=False,
        verbose=0,
    )


def unprovable(random, task):
    return random.choice([GaussianNB(), svm.SVC()])


FAMILIES = {
    "tree": Family(decision_tree),
    "forest": Family(forest),
    "bagging": Family(bagging, classes=(2, 3)),
    "gradient boosting": Family(gradient_boosting, takes_nan=False),
    "histogram boosting": Family(histogram_boosting, takes_categories=True),
    "hard vote": Family(hard_vote, classes=(2, 3, 3, 4)),
    "soft vote": Family(soft_vote, classes=(2, 2, 3)),
    "AdaBoost": Family(adaboost, classes=(2, 2, 3), takes_nan=False),
    "linear": Family(linear, takes_nan=False, is_linear=True),
    "SVC": Family(support_vectors, classes=(0, 2, 2), takes_nan=False, is_linear=True),
    "XGBoost": Family(xgboost, takes_categories=True),
    "LightGBM": Family(lightgbm, takes_categories=True),
    "CatBoost": Family(catboost, takes_categories=True),
    "unprovable": Family(unprovable, classes=(2, 3), takes_nan=False),
}


def draw_column_transformer(random, family, layout):
    numbers = [one for one in layout.attributes if one.is_number]
    categories = [one for one in layout.attributes if not one.is_number and not one.is_flag]
    number_steps = draw_number_steps(random, family, numbers, layout.library)
    transformers = [("numbers", number_steps, numbers)]
    for attribute in categories:
        steps = draw_category_steps(random, attribute, layout.library)
        transformers.append((f"of_{attribute.name}", steps, [attribute]))
    return ColumnTransformer(
        [(name, steps, [one.name for one in columns]) for name, steps, columns in transformers],
        remainder="passthrough",
        sparse_threshold=random.choice([0, 0, 0.3, 1]),
    )


def draw_number_steps(random, family, numbers, library):
    choices = [
        "passthrough",
        preprocessing.StandardScaler(),
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.RobustScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.Binarizer(threshold=random.choice(numbers[0].values)),
        preprocessing.KBinsDiscretizer(3, encode=random.choice(["ordinal", "onehot"])),
    ]
    # Before a linear model, a curved step is supported only on few values.
    if not family.is_linear or all(number.is_listed for number in numbers):
        choices.append(preprocessing.QuantileTransformer(n_quantiles=5))
    step = random.choice(choices)
    rejects_nan = isinstance(step, preprocessing.Binarizer | preprocessing.KBinsDiscretizer)
    if not any(number.missing for number in numbers):
        return step
    if family.takes_nan and not rejects_nan and random.random() < 0.6:
        return step
    strategy = random.choice(["mean", "median", "most_frequent", "constant"])
    if strategy == "constant" and library == "polars":
        strategy = "mean"  # scikit-learn would reject a batch of integers that has no null
    imputer = SimpleImputer(strategy=strategy, add_indicator=random.random() < 0.3)
    return make_pipeline(imputer, step)


def draw_category_steps(random, attribute, library):
    choices = [
        preprocessing.OneHotEncoder(handle_unknown="ignore"),
        preprocessing.OneHotEncoder(handle_unknown="ignore"),
        preprocessing.OneHotEncoder(handle_unknown="ignore", drop="first"),
        preprocessing.OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=2),
        preprocessing.OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
        ),
        preprocessing.TargetEncoder(target_type="continuous", shuffle=False),
    ]
    if not attribute.unseen:
        choices.append(preprocessing.OneHotEncoder())
    if not attribute.unseen and not attribute.missing:
        choices.append(preprocessing.OrdinalEncoder(dtype=int))
    encoder = random.choice(choices)
    if not attribute.missing or random.random() < 0.6:
        return encoder
    strategy = random.choice(["most_frequent", "constant"])
    gap = gap_for_an_imputer(attribute, library)
    return make_pipeline(SimpleImputer(strategy=strategy, missing_values=gap), encoder)


def gap_for_an_imputer(attribute, library):
    if library == "polars":
        return None
    return attribute.gap if attribute.dtype == "object" else float("nan")

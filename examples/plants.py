"""Train a model on houseplants whose signs are codes of an ontology, and explain two of them."""

from pathlib import Path

import pandas as pd
import skops.io
from sklearn.ensemble import GradientBoostingClassifier

import obx

ROOT = Path(__file__).parent.parent

plants = pd.read_csv(ROOT / "examples/data/plants.csv")
cause = plants.pop("cause")
signs = plants["signs"].str.get_dummies(sep="; ")
common_signs = signs.loc[:, signs.sum() >= 10]
columns = pd.get_dummies(plants[["plant", "waterings"]]).join(common_signs)
model = GradientBoostingClassifier(max_depth=5, random_state=0).fit(columns, cause)

explainer = obx.Explainer(model, ROOT / "mappings/plants.obx", data=plants)
for row in 0, 1:
    print(explainer.explain(plants.iloc[row], limit=1), end="\n\n")

skops.io.dump(model, "plants.skops")
print("Wrote the model to plants.skops.")

"""What a saved model may hold of this task."""

from stacklab.storage.parts import Part
from stacklab.tasks.classification.logistic import LogisticBlend
from stacklab.tasks.classification.per_class import ModelTrees, PerClassSums
from stacklab.tasks.classification.pool import WeightedProduct
from stacklab.tasks.classification.target import ClassTarget
from stacklab.tasks.classification.task import Classification

PARTS = {
    "classification": Part(Classification, "labels positive cut on_a_tie"),
    "class_target": Part(ClassTarget, "classes present"),
    "weighted_product": Part(WeightedProduct, "coefficients floors"),
    "logistic": Part(LogisticBlend, "target coefficients"),
    "per_class_sums": Part(PerClassSums, "labels coefficients"),
    "model_trees": Part(ModelTrees, "root trees corrections"),
}

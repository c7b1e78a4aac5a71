"""The model-driven agents. Each hands over to its rule-based form when the model fails it."""

from collections.abc import Sequence

from thinking.agents import Thinkers
from thinking.model.architect import ModelArchitect
from thinking.model.calling import ModelCaller, ThinkerContext
from thinking.model.physicist import ModelPhysicist
from thinking.model.scout import ModelScout
from thinking.rules import rule_thinkers
from xyglue_core.agents.budget import Budget
from xyglue_core.models.provider import Provider

__all__ = ["Host", "model_thinkers"]


def model_thinkers(
    provider: Provider, budget: Budget, run_context: ThinkerContext, ran_itself: Sequence[str] = ()
) -> Thinkers:
    """BudgetSpent, a ProviderError that needs a person, and errors of the run all propagate."""
    model, rules = ModelCaller(provider, budget, run_context, ran_itself), rule_thinkers()
    return Thinkers(
        ModelScout(model, rules),
        ModelPhysicist(model, rules.physicist),
        ModelArchitect(model, rules.architect),
    )

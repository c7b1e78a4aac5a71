"""Works out a project's test runner and builds an environment for it. Other playbooks use this.

Bundle python.sh and the modules of this folder, then `for stack in stacks_in(root): ready(stack)`.
"""

import shutil
from pathlib import Path

from compiled_stacks import CargoStack, GoStack
from node_stack import NodeStack
from python_stack import PythonStack
from recipe import LanguageStack, RecipeTrial, SetupRecipe, try_recipe

_MOST_ROUNDS = 8


def stacks_in(root: Path) -> list[LanguageStack]:
    """Those that have tests."""
    stacks: list[LanguageStack] = [
        PythonStack(root),
        NodeStack(root),
        CargoStack(root),
        GoStack(root),
    ]
    return [stack for stack in stacks if stack.has_tests()]


def as_it_is(stack: LanguageStack) -> RecipeTrial | None:
    recipe = stack.as_it_is()
    trial = try_recipe(stack, recipe) if recipe else None
    # A suite that passes by skipping whatever needs a package does need an environment.
    return None if trial and not stack.environment.exists() and stack.skipped_for(trial) else trial


def build(stack: LanguageStack, recipe: SetupRecipe, *, add_missing: bool) -> RecipeTrial:
    """From nothing, so that no recipe profits from what another left behind."""
    shutil.rmtree(stack.environment, ignore_errors=True)
    trial = try_recipe(stack, recipe)
    for _ in range(_MOST_ROUNDS if add_missing else 0):
        missing = stack.foreign(trial.outcome.missing) if trial.outcome else []
        if not (larger := stack.with_more(trial.recipe, missing)):
            break
        trial = try_recipe(stack, larger, already_run=trial.recipe.setup)
    if not trial.problem and (fuller := stack.with_more(trial.recipe, stack.skipped_for(trial))):
        second = try_recipe(stack, fuller, already_run=trial.recipe.setup)
        # These packages are optional, so they have to earn their place.
        if not second.problem and second.outcome and trial.outcome:
            return second if second.outcome.ran > trial.outcome.ran else trial
    return trial


def ready(stack: LanguageStack) -> RecipeTrial:
    """The environment that is there, unless it lacks something; else the best that can be built.

    The tests are run once. A trial without an `outcome` means that nothing could be installed. One
    with a `problem` has an environment in which some tests do not load.
    """
    trial = as_it_is(stack)
    if trial and _lacks_nothing(stack, trial):
        return trial
    first, rest = ("C", "") if stack.has_lock() else ("A", "C")
    recipes = [recipe for way in first + rest for recipe in stack.recipes(way)]
    usable = None
    for recipe in dict.fromkeys(recipes):
        trial = build(stack, recipe, add_missing=True)
        if _lacks_nothing(stack, trial):
            return trial
        usable = usable or (trial.recipe if trial.outcome else None)
    assert trial
    return build(stack, usable, add_missing=False) if usable else trial


def _lacks_nothing(stack: LanguageStack, trial: RecipeTrial) -> bool:
    """With no environment, even the project's own modules may be missing for want of one."""
    if trial.outcome is None:
        return False
    missing = trial.outcome.missing
    return not (
        stack.foreign(missing) if trial.recipe.setup or stack.environment.is_dir() else missing
    )

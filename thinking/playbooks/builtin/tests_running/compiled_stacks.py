"""Recipes for Rust's and Go's tests. Their tools fetch and build whatever the tests need."""

from pathlib import Path

from recipe import RecipeTrial, SetupRecipe

from xyglue_core.project.folder import whole_text


class CompiledStack:
    name: str
    _manifest: str
    _lock: str
    # For paths A, B and C.
    _recipes: dict[str, SetupRecipe]

    def __init__(self, root: Path) -> None:
        self.root = root

    @property
    def environment(self) -> Path:
        """There is none to keep: what is built is built again."""
        return self.root / ".no-environment"

    def has_tests(self) -> bool:
        return (self.root / self._manifest).is_file()

    def has_lock(self) -> bool:
        return (self.root / self._lock).is_file()

    def dependencies(self) -> str:
        return whole_text(self.root / self._manifest) + whole_text(self.root / self._lock)

    def as_it_is(self) -> SetupRecipe | None:
        return self._recipes["A"]

    def recipes(self, way: str) -> list[SetupRecipe]:
        return [self._recipes[way]]

    def with_more(self, recipe: SetupRecipe, missing: list[str]) -> SetupRecipe | None:
        return None

    def foreign(self, missing: list[str]) -> list[str]:
        return missing

    def skipped_for(self, trial: RecipeTrial) -> list[str]:
        return []


class CargoStack(CompiledStack):
    name, _manifest, _lock = "Rust", "Cargo.toml", "Cargo.lock"

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        is_a_workspace = "[workspace" in whole_text(root / self._manifest)
        test = f"cargo test{' --workspace' if is_a_workspace else ''} --no-fail-fast"
        self._recipes = {
            "A": SetupRecipe("Cargo.toml", (), test),
            "B": SetupRecipe("Cargo.toml, with every feature", (), f"{test} --all-features"),
            "C": SetupRecipe("the newest versions that Cargo.toml allows", ("cargo update",), test),
        }


class GoStack(CompiledStack):
    name, _manifest, _lock = "Go", "go.mod", "go.sum"
    _recipes = {
        "A": SetupRecipe("go.mod", (), "go test -v ./..."),
        "B": SetupRecipe(
            "go.mod, with the sums that were missing", ("go mod download all",), "go test -v ./..."
        ),
        "C": SetupRecipe("go.mod, tidied", ("go mod tidy",), "go test -v ./..."),
    }

    def has_tests(self) -> bool:
        return super().has_tests() and any(self.root.rglob("*_test.go"))

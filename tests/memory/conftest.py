from tests.learning.conftest import no_fault_is_only_logged, quick  # noqa: F401

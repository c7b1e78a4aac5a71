"""What a goal asks of the project's tests."""

from thinking.language.words import Words

_TESTS = {"test", "tests", "spec", "specs", "fixture", "fixtures", "conftest", "assertions"}
# "Fix" is absent on purpose: "fix the failing tests" asks for the code to be fixed.
_CHANGING = {
    *("update", "change", "edit", "modify", "rewrite", "refactor", "rename", "reorganise"),
    *("reorganize", "restructure", "convert", "migrate", "port", "move", "split", "merge"),
    *("delete", "remove", "drop", "replace", "simplify", "tidy", "clean", "adjust", "correct"),
    *("parametrize", "parametrise", "extend", "improve", "speed", "deflake"),
}
_NEGATING = {"not", "don't", "dont", "never", "without", "no", "nor", "cannot", "can't"}
# After one of these, the tests are no longer what the verb acts on.
_NEW_CLAUSE = {
    *("so", "to", "until", "that", "which", "because", "while", "but", "without", "with", "for"),
    *("make", "keep", "keeping", "get", "run", "add", "write", "ensure", "fix", "if", "when"),
    *("then", "in", "under", "causing", "breaking", "failing", "leave", "see", ",", ";", "\n"),
}
_OUTCOMES = {"pass", "passes", "passing", "must", "should", "still", "stay", "will", "fail"}
# "The failing test" is one, and others may be red for reasons of their own.
_SUITE = {"tests", "specs", "suite", "testsuite"}
_GREEN = {"pass", "passes", "passing", "green", "succeed"}
_NOT_THE_GOAL = {"keep", "keeping", "still", "stay", "add", "write", "new", "sure", "in", "for"}
_RUNS_TESTS = {*_TESTS, *_SUITE, "pytest", "unittest", "jest", "vitest", "mocha", "ci", "build"}
_FIXING = {"fix", "mend", "repair", "make", "get", "restore", "satisfy"}
_NOT_RUNNING = {
    *("fail", "fails", "failing", "broken", "red", "error", "errors", "crash", "crashes"),
    *("load", "import", "compile", "start", "collect", "collection", *_GREEN),
}
_REACH = 6


def changes_tests(words: Words) -> bool:
    """In doubt the answer is no, which leaves a rewritten test for a person to judge."""
    for place, word in enumerate(words):
        if word not in _CHANGING or not _NEGATING.isdisjoint(words[max(0, place - 3) : place]):
            continue
        for later in range(place + 1, min(len(words), place + 1 + _REACH)):
            if words[later] in _NEW_CLAUSE or words[later] == ".":
                break
            if words[later] in _TESTS or words[later].startswith("test_"):
                if _OUTCOMES.isdisjoint(words[later + 1 : later + 2]):
                    return True
                break
    return False


def wants_tests_to_pass(words: Words) -> bool:
    """In doubt the answer is no: the suite then only has to be no worse, and can still verify."""
    for place, word in enumerate(words):
        if word not in _SUITE:
            continue
        before, after = set(words[max(0, place - 4) : place]), set(words[place + 1 : place + 4])
        if _NOT_THE_GOAL & (before | after) or _NEGATING & before:
            continue
        asks_for_a_pass = before & {"make", "get", "so", "until", "turn"} and after & _GREEN
        asks_for_a_fix = "fix" in before and before.isdisjoint({"with", "and"})
        if asks_for_a_pass or asks_for_a_fix:
            return True
    return False


def asks_to_fix_tests(words: Words) -> bool:
    """Whether it may be about tests that do not run. In doubt the answer is yes."""
    for place, word in enumerate(words):
        if word in _RUNS_TESTS or word.startswith("test_"):
            before, after = set(words[max(0, place - 4) : place]), set(words[place + 1 : place + 5])
            is_an_aside = before & {"add", "write", "with", "new", "regression", "keep", "keeping"}
            if not is_an_aside and (before & _FIXING or (before | after) & _NOT_RUNNING):
                return True
    return changes_tests(words)

"""The word lists of knowledge/vocabulary.yaml, and English plurals."""

from dataclasses import dataclass
from functools import cache, lru_cache

import inflection

from thinking.knowledge import KNOWLEDGE
from xyglue_core.yaml_files import read_shipped


@dataclass(frozen=True)
class Vocabulary:
    things: dict[str, str]
    settings: dict[str, str]
    field_types: dict[str, str]
    type_names: dict[str, str]
    nouns: frozenset[str]
    also_verbs: frozenset[str]
    dependents: frozenset[str]
    optional_fields: frozenset[str]
    accounts: frozenset[str]
    account_keys: frozenset[str]
    features: frozenset[str]
    doubtful: frozenset[str]
    grammar: frozenset[str]
    grammar_in_fields: frozenset[str]
    not_modifiers: frozenset[str]
    modifiers: frozenset[str]


@cache
def vocabulary() -> Vocabulary:
    data = read_shipped(KNOWLEDGE / "vocabulary.yaml")
    for table in ("things", "settings"):
        data[table] = {word: value for key, value in data[table].items() for word in key.split()}
    for table in ("field_types", "type_names"):
        data[table] = {word: key for key, value in data[table].items() for word in value.split()}
    lists = {key: frozenset(value.split()) for key, value in data.items() if isinstance(value, str)}
    return Vocabulary(**(data | lists))


@lru_cache(maxsize=512)
def singular_of(word: str) -> str:
    known = vocabulary().things.keys() | vocabulary().doubtful | vocabulary().nouns
    if word in known or word.endswith(("ss", "us", "is")):
        return word
    if word.removesuffix("s") in known:
        return word[:-1]
    singular = inflection.singularize(word)
    # The library also reads "pasta" as the plural of "pastum".
    return singular if word.endswith(("s", "people", "children", "men")) and singular else word


@lru_cache(maxsize=512)
def plural_of(word: str) -> str:
    uncountable = word in ("staff", "media", "feedback", "stock", "inventory", "data")
    if singular_of(word) != word or uncountable or not word[-1].isascii():
        return word
    plural = inflection.pluralize(word)
    return f"{word}es" if word.endswith("us") and plural == word else plural

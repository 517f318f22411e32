"""The names of an ontology: from what a user writes to an IRI, and back."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import unquote

from obx.base.caching import cached_property
from obx.base.errors import OntologyError
from obx.ontology.literals import Text, in_full, value_of
from obx.ontology.terms import LOCAL, NOTHING, OWL, RDFS, SKOS, THING, Named, local_name
from obx.ontology.values import HasValue, as_value, individual_of
from obx.space.spelling import quote

Kind = Literal["class", "role", "individual"]

OBO = "http://purl.obolibrary.org/obo/"

_DEFINITIONS = (
    OBO + "IAO_0000115",
    SKOS + "definition",
    RDFS + "comment",
)
_KEYWORDS = re.compile(
    "and|or|not|some|inverse|in|is|missing|true|false|Thing|Nothing"
    "|ontology|prefix|attribute|assume|class"
)
_WORD = re.compile(r"[^\W\d]\w*(-\w+)*")
_BUILT_IN = {"Thing": THING, "Nothing": NOTHING}
# difflib takes some 20 µs a name, so it sees only the names that share most trigrams.
_SHORTLIST = 300


@dataclass(frozen=True)
class Lexicon:
    """An ontology's classes and roles, with their labels and annotations.

    `labels` are in the chosen language. A user may also name something by one of its
    `other_labels`. `synonyms` serve only to suggest a name.
    """

    classes: frozenset[str] = frozenset()
    roles: frozenset[str] = frozenset()
    labels: Mapping[str, str] = field(default_factory=dict)
    other_labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    synonyms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    obsolete: frozenset[str] = frozenset()
    # By predicate and then by subject: IRIs, and literals with a `value` and a `language`.
    annotations: Mapping[str, Mapping[str, Sequence[Any]]] = field(default_factory=dict)
    # Whether the ontology has SKOS concepts that were not read as classes.
    has_unread_concepts: bool = False
    # Each with its label, if it has one.
    individuals: Mapping[str, str | None] = field(default_factory=dict)

    def definition(self, iri: str) -> str | None:
        """The text that defines a name. One in English or with no language is preferred."""
        for predicate in _DEFINITIONS:
            values = self.annotations.get(predicate, {}).get(iri, ())
            texts = [value for value in values if not isinstance(value, str)]
            if texts:
                best = min(texts, key=lambda text: (text.language[:2] not in ("", "en"), text))
                return " ".join(best.value.split())
        return None

    def label(self, iri: str) -> str:
        iri = individual_of(iri) or iri
        if label := self.labels.get(iri) or self.individuals.get(iri):
            return label
        if own := as_value(Named(iri)):
            return self._label_of_value(own)
        return unquote(local_name(iri)) if iri in self.individuals else local_name(iri)

    def _label_of_value(self, own: HasValue) -> str:
        role = self.label(own.role.iri)
        value = own.value.value if isinstance(own.value, Text) else self.label(own.value)
        return f"target of “{role}” from {value}" if own.role.inverse else f"{role}: {value}"

    def relabelled(self, labels: Mapping[str, str]) -> "Lexicon":
        """A copy with these labels. Those that they replace become `other_labels`."""
        others = dict(self.other_labels)
        for iri in labels.keys() & self.labels.keys():
            others[iri] = (*others.get(iri, ()), self.labels[iri])
        return replace(self, labels={**self.labels, **labels}, other_labels=others)

    def search(self, typed: str) -> dict[str, str]:
        """The classes that have all the typed words in some name, label or synonym, each with that
        text. The closest come first. If there are none, then those that are spelt alike."""
        words = typed.casefold().split()
        phrase = " ".join(words)

        def distance(name: str) -> tuple[bool, bool, int]:
            return not name.startswith(phrase), f" {phrase}" not in name, len(name)

        having = [name for name in self._by_any_name if all(word in name for word in words)]
        found: dict[str, str] = {}
        for name in sorted(having, key=distance) or self._similar_names(phrase):
            for iri in self._by_any_name[name]:
                if iri in self.classes and iri not in self.obsolete:
                    found.setdefault(iri, name)
        return found

    def language_of_label(self, iri: str) -> str:
        """The tag of the label in use; empty if it has none, or if several languages share it."""
        languages = {
            text.language
            for predicate in (RDFS + "label", SKOS + "prefLabel")
            for text in self.annotations.get(predicate, {}).get(iri, ())
            if isinstance(text, Text) and " ".join(text.value.split()) == self.labels.get(iri)
        }
        return languages.pop() if len(languages) == 1 else ""

    @cached_property
    def namespace(self) -> str | None:
        """The one namespace of all names, or None. A specification's own counts only if alone."""
        found = {iri.removesuffix(local_name(iri)) for iri in self.classes | self.roles}
        if len(found) > 1:
            found.discard(LOCAL)
        return found.pop() if len(found) == 1 else None

    def defines(self, name: str) -> bool:
        namesakes = self._by_local_name.get(name, ())
        return name in _BUILT_IN or any(
            iri in self.classes or iri in self.roles for iri in namesakes
        )

    def has_unique_name(self, iri: str) -> bool:
        return self._is_unambiguous(iri, self._by_local_name.get(local_name(iri), []), "class")

    def resolve(self, written: str, kind: Kind, prefixes: Mapping[str, str]) -> str:
        readings = list(self._readings(written, prefixes))
        # Most individuals are in the data, and in no ontology. So any whole IRI names one.
        prefix, colon, _ = written.partition(":")
        if kind == "individual" and (written.startswith("<") or (colon and prefix in prefixes)):
            return readings[0][0]
        for iris in readings:
            matches = sorted({iri for iri in iris if self._has_kind(iri, kind)})
            if len(matches) == 1:
                return matches[0]
            if matches:
                options = " or ".join(f"<{iri}>" for iri in matches[:5])
                raise OntologyError(f"{written} is ambiguous; write {options}")
        other: Kind = "role" if kind == "class" else "class"
        if any(self._has_kind(iri, other) for iris in readings for iri in iris):
            hint = f"; write {written} some Thing" if other == "role" else ""
            raise OntologyError(f"{written} is a {other}, not a {kind}{hint}")
        raise OntologyError(f"unknown {kind} {written}{self._advice(written, kind, prefixes)}")

    def spell(self, iri: str, kind: Kind) -> str:
        """The shortest form that `resolve` maps back to `iri` without prefixes."""
        if own := as_value(Named(iri)):
            return spelt_value(own, self.spell)
        name, label = local_name(iri), self.labels.get(iri) or self.individuals.get(iri)
        if iri in (THING, NOTHING):
            return name
        is_plain_word = _WORD.fullmatch(name) and not _KEYWORDS.fullmatch(name)
        if is_plain_word and self._is_unambiguous(iri, self._by_local_name.get(name, []), kind):
            return name
        if label and label.isprintable() and self._is_unambiguous(iri, self._by_label[label], kind):
            return _quote(label)
        return f"<{iri}>"

    def _has_kind(self, iri: str, kind: Kind) -> bool:
        if kind == "role":
            return iri in self.roles
        if kind == "individual":
            return iri in self.individuals
        is_labelled_value = iri in self.labels and as_value(Named(iri)) is not None
        return iri in self.classes or iri in (THING, NOTHING) or is_labelled_value

    def _is_unambiguous(self, iri: str, namesakes: list[str], kind: Kind) -> bool:
        return [other for other in namesakes if self._has_kind(other, kind)] == [iri]

    def _readings(self, written: str, prefixes: Mapping[str, str]) -> Iterator[list[str]]:
        """The IRIs that the text may mean, the likeliest reading first."""
        if written.startswith("<"):
            yield [written[1:-1]]
        elif written.startswith("'"):
            label = _unquote(written)
            yield self._by_label.get(label, [])
            yield self._by_other_label.get(label, [])
            yield self._by_local_name.get(label, [])
        elif ":" in written:
            prefix, _, name = written.partition(":")
            namespace = {"owl": OWL, **prefixes}.get(prefix)
            if namespace is not None:
                yield [namespace + name]
            else:
                yield [f"{OBO}{prefix}_{name}"]
                yield self._by_local_name.get(f"{prefix}_{name}", [])
        else:
            if written in _BUILT_IN:
                yield [_BUILT_IN[written]]
            yield self._by_local_name.get(written, [])

    def _advice(self, written: str, kind: Kind, prefixes: Mapping[str, str]) -> str:
        """What to append to the message about an unknown name; it may be empty."""
        prefix, colon, name = written.partition(":")
        if written.startswith("'"):
            text = _unquote(written)
        elif written.startswith("<"):
            text = local_name(written[1:-1])
        elif colon and prefix not in prefixes and prefix != "owl":
            if not name.isdigit():
                return f"; the prefix {prefix}: is not declared"
            text = f"{prefix}_{name}"
        else:
            text = name or written
        suggestions: dict[str, str] = {}
        for near in self._similar_names(text.casefold()):
            for iri in self._by_any_name[near]:
                if self._has_kind(iri, kind):
                    suggestions.setdefault(iri, self._suggestion(iri, kind, near))
        return (
            f"; did you mean {' or '.join(list(suggestions.values())[:3])}?" if suggestions else ""
        )

    def _suggestion(self, iri: str, kind: Kind, near: str) -> str:
        spelling, label = self.spell(iri, kind), self.label(iri)
        repeats_spelling = label.replace(" ", "").casefold() == spelling.casefold()
        notes = [] if repeats_spelling or spelling == _quote(label) else [_quote(label)]
        notes += [f"synonym “{s}”" for s in self.synonyms.get(iri, ()) if s.casefold() == near]
        return f"{spelling} ({', '.join(notes)})" if notes else spelling

    def _similar_names(self, text: str) -> list[str]:
        names: Collection[str] = self._by_any_name
        if len(names) > _SHORTLIST:
            shared = Counter(
                name for gram in _trigrams(text) for name in self._by_trigram.get(gram, ())
            )
            names = dict(shared.most_common(_SHORTLIST))
        return difflib.get_close_matches(text, names, n=10, cutoff=0.6)

    @property
    def _names(self) -> frozenset[str]:
        return self.classes.union(self.roles, self.individuals)

    @cached_property
    def _by_local_name(self) -> dict[str, list[str]]:
        return _index((local_name(iri), iri) for iri in self._names)

    @cached_property
    def _by_label(self) -> dict[str, list[str]]:
        labels = {**self.individuals, **self.labels}
        return _index((label, iri) for iri, label in labels.items() if label)

    @cached_property
    def _by_other_label(self) -> dict[str, list[str]]:
        return _index((text, iri) for iri, texts in self.other_labels.items() for text in texts)

    @cached_property
    def _by_any_name(self) -> dict[str, list[str]]:
        return _index(
            (name.casefold(), iri)
            for iri in sorted(self._names)
            for name in (
                local_name(iri),
                self.label(iri),
                *self.other_labels.get(iri, ()),
                *self.synonyms.get(iri, ()),
            )
        )

    @cached_property
    def _by_trigram(self) -> dict[str, list[str]]:
        return _index((gram, name) for name in self._by_any_name for gram in _trigrams(name))


def spelt_value(own: HasValue, spell: Callable[[str, Kind], str]) -> str:
    """`R value x`, with each name as `spell` writes it."""
    role = "inverse " * own.role.inverse + spell(own.role.iri, "role")
    if not isinstance(own.value, Text):
        return f"{role} value {spell(own.value, 'individual')}"
    text = own.value.value
    if not isinstance(value_of(own.value).content, str):
        return f"{role} value {text}"
    language_or_datatype = in_full(own.value._replace(value="")).removeprefix('""')
    return f"{role} value {quote(text)}{language_or_datatype}"


def _index(pairs: Iterator[tuple[str, str]]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for key, value in pairs:
        index[key].append(value)
    return dict(index)


def _trigrams(text: str) -> list[str]:
    padded = f" {text[:100]} "
    return [padded[start : start + 3] for start in range(len(padded) - 2)]


def _quote(label: str) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", label) + "'"


def _unquote(written: str) -> str:
    return re.sub(r"\\(.)", r"\1", written[1:-1])

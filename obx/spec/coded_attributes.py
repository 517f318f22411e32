"""`set of` and `one of` attributes: their codes, their domains, and the mappings that they imply.

Only a code that the model knows gives a term. If any code did, a term could be had through one that
the model ignores, and no term would prove anything.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from obx.base.errors import Caveat, ModelError, Place
from obx.ontology.code_names import former_ids, id_of, names_of
from obx.ontology.ontology import Ontology
from obx.ontology.terms import Named
from obx.space.attributes import Attribute, Category, CodedCategories
from obx.space.code_sets import CodeSet, column_meanings, flag_attribute, other_codes_attributes
from obx.space.codes import Code, Codes
from obx.space.model_columns import ModelColumns
from obx.space.space import Condition, Space
from obx.space.spelling import spell_condition
from obx.space.valuesets import ValueSet
from obx.spec.mapping import Mapping

_DUMMY_SEPARATORS = "_="


@dataclass(frozen=True)
class CodedDeclaration:
    """`written` is its line."""

    name: str
    label: str | None
    codes: Codes
    place: Place
    written: str


def codes_below(ontology: Ontology, root: str, written: str) -> Codes:
    """The classes at or below the root, but for the obsolete ones."""
    lexicon = ontology.lexicon
    codes = []
    for iri in ontology.at_or_below(root):
        if iri not in lexicon.obsolete:
            # An id that two classes share cannot stand for either.
            own_id = id_of(iri) if lexicon.has_unique_name(iri) else iri
            codes.append(Code(iri, own_id, lexicon.label(iri), names_of(lexicon, iri)))
    return Codes.of(written, codes, former_ids(lexicon), map(id_of, lexicon.obsolete))


def one_of(declared: CodedDeclaration, missing: bool, columns: ModelColumns) -> Attribute:
    """A category for each code, spelt as the model was given it."""
    name, codes = declared.name, declared.codes
    dummies = _as_codes(codes, _dummy_suffixes(name, columns))
    in_data = _as_codes(codes, columns.spellings.get(name, ()))
    known = {**_as_codes(codes, columns.trained.get(name, ())), **dummies}
    if dummies:
        known |= _with_no_dummy(in_data, dummies)
    categories = known if dummies else {**known, **in_data}
    if name not in columns.closed or not known:
        spelt = set(categories.values())
        unspelt: dict[Category, int] = {
            own.id: n for n, own in enumerate(codes.all) if n not in spelt
        }
        categories = {**categories, **unspelt}
    coded = CodedCategories(codes, tuple(categories.values()), len(known) or len(categories))
    attribute = Attribute.categorical(name, tuple(categories), missing)
    return replace(attribute, label=declared.label, coded=coded)


def _dummy_suffixes(name: str, columns: ModelColumns) -> list[str]:
    prefixes = tuple(name + sign for sign in _DUMMY_SEPARATORS)
    if name in columns.trained:
        return []
    return [column[len(name) + 1 :] for column in columns.trained if column.startswith(prefixes)]


def _with_no_dummy(
    in_data: dict[Category, int], dummies: dict[Category, int]
) -> dict[Category, int]:
    """The data's categories whose own column was dropped. `drop_first` drops the one that sorts
    first, which may be a second spelling of a code that has a column."""
    spelt_alike = {number for own, number in dummies.items() if own in in_data}
    first = min(map(str, dummies))
    return {
        own: number
        for own, number in in_data.items()
        if number not in dummies.values() or (number in spelt_alike and str(own) < first)
    }


def _as_codes(codes: Codes, values: Collection[Category | None]) -> dict[Category, int]:
    """The values that name one code each, with its number."""
    meanings = {value: codes.meanings(str(value)) for value in values if value is not None}
    named = [(value, numbers[0]) for value, numbers in meanings.items() if len(numbers) == 1]
    return dict(sorted(named, key=lambda pair: (pair[1], str(pair[0]))))


def space_with_sets(
    plain: Sequence[Attribute], declared: Sequence[CodedDeclaration], columns: ModelColumns
) -> Space:
    """Each set has a flag for each of the model's columns that names one of its codes."""
    attributes, others = list(plain), []
    for own in declared:
        first = len(attributes)
        attributes += other_codes_attributes(own.name, own.codes)
        others.append(range(first, len(attributes)))

    taken = {attribute.name for attribute in plain}
    free = [column for column in columns.trained if column not in taken]
    holders = Counter(code.iri for own in declared for code in own.codes.all)
    sets = []
    for own, own_others, numbers in zip(declared, others, _flagged(declared, free), strict=True):
        flags = {number: len(attributes) + index for index, number in enumerate(numbers)}
        for number in numbers:
            is_shared = holders[own.codes.all[number].iri] > 1
            shown_set = (own.label or own.name) if is_shared else None
            attributes.append(flag_attribute(own.name, own.codes, number, shown_set))
        sets.append(CodeSet(own.name, own.label, own.codes, flags, own_others))
    return Space(tuple(attributes), sets=tuple(sets))


def _flagged(declared: Sequence[CodedDeclaration], columns: Sequence[str]) -> list[list[int]]:
    """For each set, the numbers of the codes that the columns name."""
    flagged: list[set[int]] = [set() for _ in declared]
    for column in columns:
        meanings = [
            (index, number)
            for index, own in enumerate(declared)
            for number in column_meanings(own.name, own.codes, column)
        ]
        if len(meanings) > 1:
            options = (
                f"{declared[i].codes.describe(n)} of {declared[i].name}" for i, n in meanings
            )
            raise ModelError(
                f"the model's column {column} could stand for {' or '.join(options)}; name it by "
                "the set and the id, joined by an underscore"
            )
        for index, number in meanings:
            flagged[index].add(number)
    return list(map(sorted, flagged))


def implied_mappings(space: Space, declared: CodedDeclaration) -> Iterator[Mapping]:
    """One for each code that the model knows, to its class."""
    if code_set := space.set_named(declared.name):
        coded = [(number, position, 1) for number, position in code_set.flags.items()]
    else:
        position = space.positions[declared.name]
        categories = space.attributes[position].coded
        assert categories is not None
        coded = [(categories.numbers[key], position, key) for key in range(categories.known)]
    for number, position, key in coded:
        values = ValueSet.of(key)
        text = spell_condition(space.attributes[position], values)
        condition = Condition(space.within(position, values), text, declared.place)
        head = Named(declared.codes.all[number].iri)
        yield Mapping(condition, (head,), declared.written, is_implied=True)


def caveats_of_categories(space: Space) -> Iterator[Caveat]:
    for attribute in space.plain:
        if attribute.coded and attribute.coded.has_unknown:
            yield Caveat(
                "codes",
                f"of the codes of {attribute.title}, only the {attribute.coded.known:,} that the "
                "model is seen to know give terms; nothing is proved of a term's other codes",
            )

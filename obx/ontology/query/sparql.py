"""SPARQL as rdflib parses it, and basic graph patterns as conjunctive queries."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import count
from types import MappingProxyType
from typing import Any

from obx.base.errors import LimitError, OntologyError, QueryError
from obx.ontology.ontology import Ontology
from obx.ontology.query.queries import (
    Argument,
    ConjunctiveQuery,
    Constant,
    QueryAtom,
    QueryVariable,
)
from obx.ontology.terms import OBX, OWL, RDF, RDFS, SKOS, XSD

MAX_SPARQL_LENGTH = 100_000

Triple = tuple[Any, Any, Any]

_OPENING = re.compile(
    r"(?:\s+|#[^\n]*)*+(PREFIX\s+[\w.-]*:\s*<|BASE\s*<|(SELECT|ASK|CONSTRUCT)\b[^\[\"]*\{)", re.I
)


def is_sparql(text: str) -> bool:
    return bool(_OPENING.match(text))


def parse_select(
    text: str, ontology: Ontology, prefixes: Mapping[str, str], *other_forms: str
) -> Any:
    """Parse a SELECT query with rdflib, and refuse it if it reaches beyond the graph it is run on.

    `other_forms` names further forms to allow, such as ASK. The empty prefix stands for the
    ontology's namespace, if its names have just one.
    """
    from rdflib.plugins.sparql.algebra import translateQuery
    from rdflib.plugins.sparql.parser import parseQuery

    if len(text) > MAX_SPARQL_LENGTH:
        raise LimitError(f"the query is longer than the limit of {MAX_SPARQL_LENGTH:,} characters")
    known = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD, "obx": OBX, "skos": SKOS, **prefixes}
    if namespace := ontology.lexicon.namespace:
        known.setdefault("", namespace)
    _mend_negative_decimals()
    try:
        parsed = parseQuery(text)
        prologue, body = parsed
        for declaration in prologue:
            if declaration.name == "PrefixDecl":
                known[declaration.prefix or ""] = declaration.iri
        _expand_names(body, known)
        query = translateQuery(parsed)
    except RecursionError:
        raise LimitError("the SPARQL query is too long or too deeply nested to parse") from None
    except Exception as error:  # rdflib raises plain Exception for some faults.
        raise QueryError(f"invalid SPARQL: {error}") from error
    form = query.algebra.name.removesuffix("Query").upper()
    allowed_forms = "SELECT", *other_forms
    if form not in allowed_forms:
        raise QueryError(f"the SPARQL query must be a {' or '.join(allowed_forms)}")
    operators = {node.name for node in nodes(query.algebra)}
    if query.algebra.datasetClause or operators & {"ServiceGraphPattern", "Graph"}:
        raise QueryError("FROM, GRAPH and SERVICE are not supported: obx queries its own rows only")
    if form == "SELECT" and not body.projection:
        _order_columns(query.algebra, text)
    return query


@cache
def _mend_negative_decimals() -> None:
    """Patch rdflib's parser, once. It raises on a number such as -0.5 in a triple or in VALUES, and
    has no option to change that.
    """
    from rdflib import Literal
    from rdflib.plugins.sparql.parser import DECIMAL_NEGATIVE

    def negated(tokens: Any) -> Literal:
        return Literal(f"-{tokens[0]}", datatype=XSD + "decimal")

    DECIMAL_NEGATIVE.set_parse_action(negated)


def _order_columns(select: Any, text: str) -> None:
    """Put the variables of `SELECT *` in written order. rdflib's order depends on the hash seed."""
    written = dict.fromkeys(re.findall(r"[?$](\w+)", text))
    ranks = {name: rank for rank, name in enumerate(written)}
    select.PV.sort(key=lambda variable: (ranks.get(str(variable), len(ranks)), variable))


def _expand_names(body: Any, namespaces: Mapping[str, str]) -> None:
    """Replace prefixed names by IRIs, since rdflib forgets a prefix once another has its namespace.

    Blank nodes are numbered too, since their random names would decide the order of answers.
    """
    from rdflib import BNode, URIRef
    from rdflib.plugins.sparql.algebra import traverse

    blanks: dict[BNode, BNode] = {}

    def expand(node: Any) -> Any:
        if isinstance(node, BNode):
            return blanks.setdefault(node, BNode(f"b{len(blanks)}"))
        if getattr(node, "name", None) != "pname":
            return None
        prefix = node.prefix or ""
        if prefix not in namespaces:
            raise QueryError(f"the prefix {prefix}: is not declared")
        return URIRef(str(namespaces[prefix]) + re.sub(r"\\(.)", r"\1", node.localname or ""))

    traverse(body, visitPost=expand)


def nodes(algebra: Any) -> Iterator[Any]:
    """Every operator and expression of a parsed query."""
    from rdflib.plugins.sparql.parserutils import CompValue

    queue = [algebra]
    for node in queue:
        if isinstance(node, CompValue):
            yield node
            # rdflib keeps the translation of an EXISTS in an attribute that hides the item.
            queue += [vars(node).get(key, item) for key, item in node.items()]
        elif isinstance(node, list | tuple):
            queue += node


def parse_pattern(
    text: str, ontology: Ontology, prefixes: Mapping[str, str] = MappingProxyType({})
) -> ConjunctiveQuery:
    """The conjunctive query of a SELECT over a basic graph pattern."""
    select = parse_select(text, ontology, prefixes).algebra
    triples = []
    numbers = count()
    for node in nodes(select.p):
        if node.name == "BGP":
            triples += without_paths(node.triples, numbers)
        elif node.name not in ("Project", "Distinct", "Reduced", "Join"):
            raise QueryError(
                "only triple patterns make a conjunctive query: this SPARQL has a FILTER, an "
                "OPTIONAL, a UNION, a subquery, an aggregate or a solution modifier"
            )
    for variable in select.PV:
        if not any(variable in triple for triple in triples):
            raise QueryError(f"the answer variable ?{variable} is in no triple pattern")
    atoms = []
    for subject, predicate, value in triples:
        # An exported explanation says that its answers are rows, which every instance may be.
        says_is_row = (str(predicate), str(value)) == (RDF + "type", OBX + "Row")
        if not (says_is_row and subject in select.PV):
            atoms.append(atom_of((subject, predicate, value), ontology))
    return ConjunctiveQuery(tuple(map(argument_of, select.PV)), tuple(atoms))


def without_paths(triples: Iterable[Triple], numbers: Iterator[int]) -> list[Triple]:
    """The same pattern with sequences and inverses, `p/q` and `^p`, written as triples."""
    from rdflib import BNode
    from rdflib.paths import InvPath, SequencePath

    plain = []
    queue = list(triples)
    for subject, predicate, value in queue:
        if isinstance(predicate, InvPath):
            queue.append((value, predicate.arg, subject))
        elif isinstance(predicate, SequencePath):
            stops = [BNode(f"p{next(numbers)}") for _ in predicate.args[1:]]
            queue += zip([subject, *stops], predicate.args, [*stops, value], strict=True)
        else:
            plain.append((subject, predicate, value))
    return plain


def atom_of(triple: Triple, ontology: Ontology) -> QueryAtom:
    from rdflib import URIRef

    subject, predicate, value = triple
    is_class = predicate == URIRef(RDF + "type")
    name = value if is_class else predicate
    if not isinstance(name, URIRef):
        raise QueryError(f"a conjunctive query names a class or a role where this has {name.n3()}")
    try:
        iri = ontology.resolve(f"<{name}>", "class" if is_class else "role")
    except OntologyError as error:
        raise QueryError(str(error).removesuffix(f"; write <{name}> some Thing")) from error
    arguments = [subject] if is_class else [subject, value]
    return QueryAtom(iri, tuple(map(argument_of, arguments)))


def argument_of(node: Any) -> Argument:
    from rdflib import BNode, URIRef, Variable

    if isinstance(node, BNode):
        return QueryVariable(f"_{node}")
    if isinstance(node, Variable):
        return QueryVariable(str(node))
    return Constant(f"<{node}>" if isinstance(node, URIRef) else node.n3())

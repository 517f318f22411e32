"""From a stored record to its claims, and to the inputs as they are now."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from obx.base.errors import DataError, FileError, QueryError, UnsupportedModelError
from obx.base.files import StrPath
from obx.context.context import Context
from obx.context.hashes import DATABASE, REFERENCE
from obx.context.inputs import Inputs
from obx.context.setup import Setup
from obx.context.sources import Sources
from obx.context.table_rows import read_table_rows
from obx.models.model import ONLY_MEASURED
from obx.records.claims import CLAIM_OF_KIND, CLAIM_OF_REASON, Claim, NoGuarantee
from obx.results.serialising import Json
from obx.spec.spec import Spec
from obx.tables.sources import TableFile, TableSource


@dataclass(frozen=True)
class Reopened:
    """`changed` has the roles of the inputs whose content is not as recorded."""

    context: Context
    changed: tuple[str, ...]
    is_model_a_file: bool
    # Why the reference could not be read, if it was needed.
    lacks_reference: str | None = None


def claims_of(record: Json) -> list[Claim]:
    claims = []
    for stored in record["claims"]:
        fields = dict(stored)
        kind = CLAIM_OF_KIND[fields.pop("kind")]
        if kind is NoGuarantee:
            # Released records call each refusal by `verify` so; their result tells which it was.
            kind = CLAIM_OF_REASON.get(record["result"].get("reason"), NoGuarantee)
        claims.append(kind(**fields))
    return claims


def reopen(
    record: Json, path: StrPath, model: Any, trust_pickle: bool, database: Any = None
) -> Reopened:
    """Read the record's inputs as it says, with another `model` if one is given."""
    stored = {role: own for role, own in record["inputs"].items() if role != REFERENCE}
    files = {role: Path(path).parent / own["path"] for role, own in stored.items() if "path" in own}
    if DATABASE in stored and database is None:
        raise QueryError(
            "the record's mappings join other tables; give their database as database= (--database)"
        )
    setup = replace(
        Setup.from_stored(record["options"], trust_pickle),
        database=database if DATABASE in stored else None,
    )
    spec = setup.load_spec(files["specification"])
    stand_in = _stand_in_for_the_data(spec, record)
    sources = Sources.load(files["model"] if model is None else model, stand_in, setup)
    sources = replace(sources, is_stand_in=True, spellings=record.get("spellings", {}))
    spec = sources.specification(spec)

    recorded = {role: own["sha256"] for role, own in stored.items()}
    current = {role: sha256 for role, (_, sha256) in spec.files.items()}
    if spec.imported and spec.imported.database_digest:
        current[DATABASE] = spec.imported.database_digest
    if sources.model_file:
        _, current["model"] = sources.model_file
    changed = (role for role in recorded | current if recorded.get(role) != current.get(role))
    context = _inputs(record, sources, spec).context(spec)
    return Reopened(context, tuple(changed), sources.model_file is not None)


def with_reference(
    reopened: Reopened, record: Json, path: StrPath, table: "TableSource | None"
) -> Reopened:
    """The same with the record's reference as its data: from the `table`, or else from the file
    that it names. Where that is out of reach, the result says why."""
    stored, context = record["inputs"][REFERENCE], reopened.context
    is_given = table is not None
    if table is None:
        if "path" not in stored:
            cause = f"the reference table was {stored.get('database', 'no file')}"
            return replace(reopened, lacks_reference=cause)
        table = TableFile(Path(path).parent / stored["path"], stored["encoding"])
    try:
        rows = read_table_rows(context.space, table).valid
    except (FileError, DataError) as error:
        if is_given:
            raise
        return replace(reopened, lacks_reference=str(error))
    if rows.digest() != stored["content"]:
        cause = "the reference table has other rows than were recorded"
        if is_given:
            raise DataError(f"{cause}: {len(rows):,} valid ones, against {stored['rows']:,}")
        return replace(reopened, changed=(*reopened.changed, REFERENCE), lacks_reference=cause)
    return replace(reopened, context=context.with_data(rows))


def _inputs(record: Json, sources: Sources, spec: Spec) -> Inputs:
    if sources.is_opaque:
        return _measured_inputs(record, sources, spec)
    try:
        return Inputs.read(sources, spec.space)
    except UnsupportedModelError:
        # A released record shows only by its caveat that it was made with proofs=False.
        if all(caveat["message"] != ONLY_MEASURED for caveat in record["result"]["caveats"]):
            raise
    without_proofs = replace(sources, setup=replace(sources.setup, proofs=False))
    return _measured_inputs(record, without_proofs, spec)


def _measured_inputs(record: Json, sources: Sources, spec: Spec) -> Inputs:
    """The model is called as the record says, so the data is not needed."""
    from obx.models.opaque import fitted_to, opaque_model
    from obx.models.opaque_inputs import InputLayout

    options = sources.setup.model_options()
    stored = (
        InputLayout.from_stored(record["layout"]) if "layout" in record else InputLayout((), ())
    )
    layout = fitted_to(stored, sources.loaded, spec.space, options)
    model = opaque_model(sources.loaded, spec.space, options, layout)
    return Inputs(sources, spec.space, model, layout=layout)


def _stand_in_for_the_data(spec: Spec, record: Json) -> Any:
    """Narrow dtypes decide a pipeline's precision, and a sparse matrix what a zero means. So the
    model is copied under the same ones."""
    if sparse := record.get("sparse"):
        from scipy.sparse import csr_matrix

        return csr_matrix((0, sparse["width"]), dtype=sparse["dtype"])
    if not (dtypes := record["dtypes"]):
        return None
    import pandas as pd

    return pd.DataFrame([spec.space.values(spec.space.plain_instance)]).astype(dtypes)

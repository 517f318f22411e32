"""The hashes by which a record, a report and the service name their inputs."""

from obx.context.context import Context
from obx.context.inputs import Inputs
from obx.results.serialising import Json

REFERENCE = "reference"
DATABASE = "database"


def input_hashes(inputs: Inputs, context: Context) -> dict[str, Json]:
    """By role, the `sha256` of each input, and its `path` if it is a file.

    The reference also has a hash of the `content` of its valid rows, which stays the same if they
    are shuffled or saved anew. Where it is no file, that is its `sha256` too.
    """
    sources = inputs.sources
    files = {"model": sources.model_file, **context.spec.files}
    hashes: dict[str, Json] = {
        role: {"path": file[0], "sha256": file[1]} for role, file in files.items() if file
    }
    imported = context.spec.imported
    if imported and imported.database_digest:
        hashes[DATABASE] = {"sha256": imported.database_digest}
    if rows := context.population:
        content = context.data_cache.value("digest of the data", rows.digest)
        hashes[REFERENCE] = {"sha256": content, "content": content, "rows": len(rows)}
        if held := sources.held_data:
            name, sha256 = held.fingerprint()
            if held.is_of_a_database:
                hashes[REFERENCE] |= {"database": name}
            else:
                hashes[REFERENCE] |= {"path": name, "sha256": sha256, "encoding": held.encoding}
    return hashes

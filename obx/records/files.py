"""A record's file.

Its checksum shows damage and edits. It is no signature, so every claim is also proved afresh.
"""

import hashlib
import json

from obx.base.errors import FileError
from obx.base.files import StrPath, read_text, write_durably
from obx.results.serialising import Json

RECORD_FORMAT = 1
MAX_RECORD_BYTES = 50_000_000
# The role of the table that was counted on, among a record's inputs.


def save_record(content: Json, path: StrPath) -> None:
    # The checksum is taken of the values as they will be read back.
    record = json.loads(json.dumps({"obx_record": RECORD_FORMAT, **content}, default=float))
    text = json.dumps({**record, "checksum": checksum(record)}, indent=1, ensure_ascii=False)
    write_durably(path, text + "\n")


def load_record(path: StrPath) -> Json:
    try:
        record = json.loads(read_text(path, MAX_RECORD_BYTES))
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path} is not a record, or is damaged: {error}") from None
    if not isinstance(record, dict) or "obx_record" not in record:
        raise FileError(f"{path} is not a record; --record writes one")
    if record["obx_record"] != RECORD_FORMAT:
        raise FileError(
            f"{path} is a record of format {record['obx_record']}; upgrade obx to read it"
        )
    if record.pop("checksum", None) != checksum(record):
        raise FileError(f"{path} was edited or damaged: its checksum does not match")
    return record


def checksum(record: Json) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()

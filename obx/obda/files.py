"""The triple maps of one file. Its content tells R2RML from `.obda`."""

from functools import lru_cache
from pathlib import Path

from obx.base.files import fingerprint, read_text, reading_at_most
from obx.obda.ontop import is_ontop, read_ontop
from obx.obda.r2rml import r2rml_triple_maps
from obx.obda.triple_maps import MappingFile
from obx.ontology.read.syntaxes import any_triples

MAX_MAPPING_BYTES = 50_000_000


def read_mapping_file(path: Path) -> MappingFile:
    with reading_at_most(path, MAX_MAPPING_BYTES):
        return _with_content(path, fingerprint(path))


# The workbench reads a specification again after each edit.
@lru_cache(maxsize=4)
def _with_content(path: Path, content: tuple[str, str]) -> MappingFile:
    if path.suffix.lower() == ".obda" or is_ontop(path.read_bytes()):
        return read_ontop(read_text(path, MAX_MAPPING_BYTES), path.name)
    return MappingFile(tuple(r2rml_triple_maps(any_triples(path, "R2RML"), path.name)), {})

"""The changes that the page can ask for. Each gives a new text, or is refused with the cause."""

from obx.workbench.edits.cuts import MoveCut
from obx.workbench.edits.deleting import DeleteTerm
from obx.workbench.edits.labels import Rename
from obx.workbench.edits.naming import MapToTerm, NameTerms, Redefine
from obx.workbench.edits.parents import AddParent, RemoveParent
from obx.workbench.edits.reasons import SetReasons

Edit = (
    NameTerms
    | MapToTerm
    | Redefine
    | Rename
    | AddParent
    | RemoveParent
    | MoveCut
    | DeleteTerm
    | SetReasons
)

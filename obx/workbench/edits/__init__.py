"""The changes that the page can ask for. Each gives a new text, or is refused with the cause."""

from obx.workbench.edits.cuts import MoveCut
from obx.workbench.edits.deleting import DeleteTerm
from obx.workbench.edits.naming import NameTerms, Redefine, Rename, SetParent
from obx.workbench.edits.reasons import SetReasons

Edit = NameTerms | Redefine | Rename | SetParent | MoveCut | DeleteTerm | SetReasons

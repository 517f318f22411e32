"""What the workbench does, apart from HTTP and the page.

The specification's file is the one truth. A `Version` is one text of it, once read. An edit turns a
version into another text, by `Splices` that touch only the lines concerned. That text is read as a
version too, so that the two can be compared by their `Assessment`s before it is saved.

`Workbench` has a method for each thing that the page can ask.
"""

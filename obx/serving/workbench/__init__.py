"""The workbench over HTTP: its routes, and in `page/` the files of its page."""

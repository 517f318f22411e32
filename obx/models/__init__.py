"""Models, copied exactly into three plain forms."""

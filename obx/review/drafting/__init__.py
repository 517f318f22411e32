"""A first specification from a table, for `obx init`."""

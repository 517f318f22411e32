"""An importer for each family of classifiers, and the check of its copy."""

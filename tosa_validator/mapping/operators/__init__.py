"""The mappings, in a package for each subject."""

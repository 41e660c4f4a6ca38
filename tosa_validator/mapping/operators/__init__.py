"""The mappings, a module for each family of TFLite operators."""

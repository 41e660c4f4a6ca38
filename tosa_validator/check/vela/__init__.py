"""`check --vela`: runs Arm's compiler on a model and on our export. None of its rules for TFLite are written here."""

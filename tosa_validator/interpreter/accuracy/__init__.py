"""Which results the specification allows, by the rules that are generated from spec/accuracy.toml."""

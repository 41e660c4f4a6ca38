"""Shape inference. No operator has a rule of its own here: a size is inferred when its checks refuse every other."""

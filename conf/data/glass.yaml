# Type of 214 glass fragments, from their oxides (6 classes)
builtin: glass

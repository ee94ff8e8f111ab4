"""Other people's code and its output: a generator as a model, and a saved trajectory to audit."""

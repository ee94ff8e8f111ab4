"""Run a learning-theory paper."""

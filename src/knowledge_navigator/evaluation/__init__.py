"""How good the answers are: question sets, metrics, runs and their reports."""

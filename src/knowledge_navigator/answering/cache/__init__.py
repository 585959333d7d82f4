"""Answers that passed the gate, kept to be given again."""

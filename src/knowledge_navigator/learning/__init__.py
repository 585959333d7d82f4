"""Learning from failures: what the documents lack, and what readers say of the answers."""

"""How checks run: their order, Hypothesis, and each TODO's verdict."""

"""`coach grade`: reads the submissions of a class, and gives each learner a mark."""

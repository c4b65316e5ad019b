"""`coach grade`: takes a class from its submissions to its marks."""

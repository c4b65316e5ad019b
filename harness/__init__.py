"""What the checks of all katas share. Learners never need to read or change this."""

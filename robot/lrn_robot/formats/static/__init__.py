"""`lrn export static`. export.py has the steps in order."""

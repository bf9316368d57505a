"""Decides which figures the cases make, and what each panel holds. Draws nothing."""

"""The methods of `Explainer`, in groups by what they are for.

A method declares its options in its signature, checks them, and calls its algorithm. If it is
marked with `question.question`, it is a command too.
"""

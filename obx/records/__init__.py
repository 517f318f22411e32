"""Records: claims about a decision, stored with what is needed to prove them again."""

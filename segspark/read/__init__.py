"""Files, frames and lists in; blocks of valid documents, and the records rejected among them, out.

Files go sources → splits → reader → formats → validator. Frames and lists join at the validator.
"""

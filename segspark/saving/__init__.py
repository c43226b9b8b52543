"""A result in its folder: saving it, opening it again, and changing it in place."""

"""Documents in; tables and models out."""

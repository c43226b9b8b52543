"""Topics that the user asks for, by seed words or by labelled documents."""

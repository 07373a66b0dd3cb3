"""One view per question: its settings, and the sections that answer it."""

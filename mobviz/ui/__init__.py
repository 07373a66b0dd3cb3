"""All that knows Streamlit."""

import gc

# At Python's default of 700, collecting takes a fifth of start-up and pauses every visitor's page.
gc.set_threshold(20_000)

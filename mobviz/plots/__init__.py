"""Results as plotly figures and pydeck maps."""

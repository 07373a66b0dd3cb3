"""Results as plotly figures and maps."""

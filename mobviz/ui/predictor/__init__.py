"""The Predictor page."""

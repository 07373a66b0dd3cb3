"""The default model: a learned weighting of similar past moments, and the median of their outcomes."""

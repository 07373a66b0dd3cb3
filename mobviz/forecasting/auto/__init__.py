"""The default model: the weighted median of what followed similar past moments."""

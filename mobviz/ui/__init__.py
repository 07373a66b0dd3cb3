"""Navigation, selection state, caching and shared widgets."""

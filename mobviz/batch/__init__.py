"""Everyone's results, computed without a browser and kept in a folder."""

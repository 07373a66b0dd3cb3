"""The cache, threads, the queue and launch options: nothing here knows mobility."""

"""The cache, files, toolchains, child processes and the registry of adapters."""

"""The model file: a safetensors container for settings and arrays."""

"""The parts of speed.py. Each has `run(data)`, which yields its tables by name."""

"""The REST service. It reads the store and never runs the engine."""

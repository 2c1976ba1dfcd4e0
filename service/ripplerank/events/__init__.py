"""Events: reading them, checking them, and the columnar batch that carries them."""

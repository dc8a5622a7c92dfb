"""Frame encoders: they turn pictures or short clips into features."""

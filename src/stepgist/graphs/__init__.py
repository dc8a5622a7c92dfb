"""The quick engine for a CPU: networks as int8 ONNX graphs, which run without torch."""

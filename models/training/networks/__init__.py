"""The networks in torch, and their passage to and from ONNX."""

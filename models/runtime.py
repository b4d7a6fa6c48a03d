"""Opening the shipped networks in ONNX Runtime."""

from pathlib import Path

import onnxruntime

from ..game.errors import BoardcastError

WEIGHTS = Path(__file__).with_name("weights")


def open_network(path: Path) -> onnxruntime.InferenceSession:
    """One thread a call: boards and advice run side by side, and a result does not depend on the core count."""
    if not path.is_file():
        raise BoardcastError(f"{path}: no such weights file")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise BoardcastError(f"{path}: not an ONNX network") from error

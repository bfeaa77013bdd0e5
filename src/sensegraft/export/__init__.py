"""Exporting a reader to ONNX, in fp32 and int8, with its knowledge."""

from sensegraft.export.onnx_export import export

__all__ = ["export"]

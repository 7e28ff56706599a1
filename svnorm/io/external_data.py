"""ONNX models whose tensors are stored in other files, as PyTorch's exporter writes them."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from svnorm.errors import InputError
from svnorm.io.hdf5 import is_hdf5

# The serialized key that every external tensor has. Searching for it spares other models the slow import of onnx.
_LOCATION_KEY = b"\x08location"


def list_data_locations(model_path: Path) -> list[str]:
    """Return the model's data files, relative to its directory. They need not exist."""
    if is_hdf5(model_path):
        return []
    _, tensors = _parse_external_tensors(model_path.read_bytes())
    return sorted({_get_location(tensor, model_path) for tensor in tensors})


def read_inlined_model(model_path: Path) -> bytes:
    """Return the model with its external tensors inlined. A self-contained one keeps its bytes, and so its id."""
    content = model_path.read_bytes()
    model, tensors = _parse_external_tensors(content)
    if not tensors:
        return content
    from google.protobuf.message import EncodeError

    for tensor in tensors:
        tensor.raw_data = _read_tensor_data(tensor, model_path)
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")
    try:
        return bytes(model.SerializeToString(deterministic=True))
    except EncodeError:
        raise InputError(f"{model_path} exceeds protobuf's limit of 2 GB once its external data is inlined") from None


def resolve_data_file(model_path: Path, location: str) -> Path:
    """Return the real path of a data file. Refuse one that is missing, or is linked from outside the directory."""
    path = model_path.parent / location
    if not path.is_file():
        raise InputError(f"{model_path} needs its external data file {path}, which is missing. Copy it there.")
    target, directory = path.resolve(), model_path.parent.resolve()
    if not target.is_relative_to(directory) and not _are_in_hub_cache(target, directory):
        raise InputError(f"the external data file {path} links to {target}, outside the model's directory. Copy it in.")
    return target


def _are_in_hub_cache(*paths: Path) -> bool:
    """In that cache, every file of a model is a link to a blob in another directory."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return all(path.is_relative_to(Path(HF_HUB_CACHE).resolve()) for path in paths)


def _parse_external_tensors(content: bytes) -> tuple[Any, list[Any]]:
    """Return the parsed model and its external tensors. Without any, the model may be None."""
    if _LOCATION_KEY not in content:
        return None, []
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:  # onnxruntime reports it.
        return None, []
    return model, [tensor for tensor in _iter_tensors(model) if tensor.data_location == onnx.TensorProto.EXTERNAL]


def _iter_tensors(message: Any) -> Iterator[Any]:
    """Yield the tensors at any depth: initializers, attributes, subgraphs and functions."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from _iter_tensors(child)


def _get_location(tensor: Any, model_path: Path) -> str:
    location = next((entry.value for entry in tensor.external_data if entry.key == "location"), "")
    path = PurePosixPath(location)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise InputError(
            f"{model_path}: the external data location {location!r} of tensor {tensor.name!r} is not inside the "
            "model's directory. Export the model again."
        )
    return str(path)


def _read_tensor_data(tensor: Any, model_path: Path) -> bytes:
    """onnx's own loader refuses every link, and so any model in the hub's cache."""
    path = resolve_data_file(model_path, _get_location(tensor, model_path))
    entries, size = {entry.key: entry.value for entry in tensor.external_data}, path.stat().st_size
    offset, length = entries.get("offset", "0"), entries.get("length", "0")
    if not (offset.isdecimal() and length.isdecimal() and int(offset) + int(length) <= size):
        raise InputError(
            f"{path} is truncated, or belongs to another model: it has {size} bytes, and tensor {tensor.name!r} of "
            f"{model_path} has offset {offset} and length {length}."
        )
    with path.open("rb") as stream:
        stream.seek(int(offset))
        return stream.read(int(length) or -1)  # Without a length, the tensor extends to the end of the file.

"""Weights as safetensors, with what is needed to use them in the file's header."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from corax.errors import InputError

Network = TypeVar("Network", bound=nn.Module)

FORMAT = 1
SCALE = ":scale"
# Larger tensors are stored as 8-bit integers with a scale for each row: a quarter of the size.
MAX_EXACT_VALUES = 50_000
RANDOM_FILLS = (nn.init.kaiming_uniform_, nn.init.normal_, Tensor.normal_)


def save_checkpoint(network: nn.Module, kind: str, about: Mapping[str, Any], path: Path) -> None:
    tensors = {}
    for name, value in network.state_dict().items():
        tensor = value.cpu().contiguous()
        if tensor.numel() > MAX_EXACT_VALUES and tensor.dim() > 1:
            rows = tensor.abs().amax(tuple(range(1, tensor.dim())), keepdim=True)
            tensors[name + SCALE] = scale = rows.clamp(min=1e-12) / 127
            tensor = (tensor / scale).round().to(torch.int8)
        tensors[name] = tensor
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(
        save(tensors, {"corax": json.dumps({"format": FORMAT, "kind": kind, **about})})
    )
    unfinished.replace(path)


def read_checkpoint(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The weights, and what was saved about them."""
    try:
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {}).get("corax", "{}"))
            stored = {name: file.get_tensor(name) for name in file.offset_keys()}
    except SafetensorError as error:
        raise InputError("this is not a whole safetensors file") from error
    if about.get("kind") != kind:
        raise InputError(f"these weights were not made by `corax train {kind}`")
    if about["format"] > FORMAT:
        raise InputError("these weights are from a later version of CoRaX")
    weights = {
        name: tensor * stored[name + SCALE] if name + SCALE in stored else tensor
        for name, tensor in stored.items()
        if not name.endswith(SCALE)
    }
    return weights, about


class WithoutRandomFills(TorchFunctionMode):
    """Unlike the meta device, this still computes the buffers that checkpoints leave out."""

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        kwargs = kwargs or {}
        if func in RANDOM_FILLS:
            return args[0] if args else kwargs["tensor"]
        return func(*args, **kwargs)


def built_with(weights: Mapping[str, Tensor], build: Callable[[], Network]) -> Network:
    """A network with these weights, made without drawing random ones first."""
    with WithoutRandomFills():
        network = build()
    network.load_state_dict(weights, assign=True)
    return network


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

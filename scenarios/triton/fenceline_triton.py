"""Writes a Triton launch as PTX and a scenario for `fenceline check`. It needs Triton 3.6, and no GPU."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.tools.tensor_descriptor import TensorDescriptor

TYPES = {"fp16": "f16", "bf16": "bf16", "fp32": "f32", "fp64": "f64", "int1": "u8"}
TYPES |= {f"{sign}int{bits}": f"{sign or 's'}{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}


@dataclass(eq=False)
class Buffer:
    """Stands for a tensor. `init` and `final` are numbers, lists, or formulas in `i`."""

    dtype: tl.dtype
    count: int
    init: object = 0
    final: object = None

    def data_ptr(self):
        return 0  # Triton looks only at the alignment.


class _NoGpu:
    """As much of a driver as the compiler asks for."""

    def __init__(self, capability):
        self.target = GPUTarget("cuda", capability, 32)

    def get_current_target(self):
        return self.target

    def get_current_device(self):
        return self.target  # It only names a cache of compiled kernels.

    def get_current_stream(self, device):
        return None


def write_scenario(path, kernel, grid, *args, capability=90, **kwargs):
    """Writes `path` and a .ptx beside it, for the launch `kernel[grid](*args, **kwargs)`."""
    if not isinstance(kernel, triton.JITFunction):
        raise TypeError("give the @triton.jit function itself: for an autotuned one, `kernel.fn` and one config's values")
    triton.runtime.driver.set_active(_NoGpu(capability))
    try:
        compiled = kernel.warmup(*args, grid=grid, **kwargs)
    finally:
        triton.runtime.driver.set_active(None)
    metadata = compiled.metadata
    given = {p.name: p.default for p in kernel.params} | dict(zip(kernel.arg_names, args)) | kwargs
    blocks = list(grid(given) if callable(grid) else grid)
    blocks[0] *= metadata.num_ctas

    buffers, maps = {}, {}

    def pointer(name, buffer):
        name = next((known for known, other in buffers.items() if other is buffer), name)
        buffers[name] = buffer
        return name

    values = []
    for name, kind in compiled.src.signature.items():
        value = given[name]
        if kind == "constexpr":  # Also None, and an integer that is 1.
            continue
        if isinstance(value, Buffer):
            values.append(pointer(name, value))
        elif isinstance(value, TensorDescriptor) and metadata.tensordesc_meta:
            maps[name + "_map"] = _map(value, pointer(name, value.base), metadata.tensordesc_meta[len(maps)])
            values += [name + "_map", *value.shape, *value.strides]
        elif isinstance(value, (bool, int, float)):
            values.append(value if math.isfinite(value) else str(value))
        else:
            raise TypeError(f"`{name}` must be a Buffer, a number or, from capability 90, a TensorDescriptor, and is a {type(value).__name__}")
    for name in ("global_scratch", "profile_scratch"):
        size = getattr(metadata, name + "_size") * math.prod(blocks)
        values.append(pointer(name, Buffer(tl.uint8, size)) if size else 0)

    launch = {"kernel": metadata.name, "blocks": blocks, "threads": 32 * metadata.num_warps}
    if metadata.num_ctas > 1:
        launch["cluster"] = metadata.num_ctas
    launch |= {"sharedBytes": metadata.shared, "args": values}

    path = Path(path)
    ptx = path.with_suffix(".ptx")
    ptx.write_text(compiled.asm["ptx"])
    lines = [f"source: {ptx.name}", "gpus: 1", "buffers:"]
    lines += [f"  {name}: {json.dumps(_keys(buffer))}" for name, buffer in buffers.items()]
    lines += [f"  {name}: {json.dumps(keys)}" for name, keys in maps.items()]
    path.write_text("\n".join(lines + ["launches:", f"  - {json.dumps(launch)}", ""]))


def _keys(buffer):
    # Eight-bit floats are given as their bits.
    keys = {"type": TYPES.get(buffer.dtype.name, "u8"), "count": buffer.count, "init": buffer.init}
    return keys if buffer.final is None else keys | {"final": buffer.final}


def _map(descriptor, tensor, layout):
    init = {"tensor": tensor, "sizes": list(descriptor.shape)[::-1], "box": list(layout["block_size"])[::-1]}
    if len(descriptor.shape) > 1:
        init["strides"] = [stride * layout["elem_size"] for stride in descriptor.strides[-2::-1]]
    init |= {"swizzle": ["none", 32, 64, 128][layout["swizzle"]], "fill": descriptor.padding}
    return {"type": "tensorMap", "init": init}

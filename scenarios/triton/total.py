"""Each program sums its part, and the last to finish adds those up. Usage: total.py relaxed|acq_rel"""

import sys

import triton
import triton.language as tl
from fenceline_triton import Buffer, write_scenario


@triton.jit
def total(x, parts, done, out, BLOCK: tl.constexpr, PARTS: tl.constexpr, SEM: tl.constexpr):
    part = tl.program_id(0)
    tl.store(parts + part, tl.sum(tl.load(x + part * BLOCK + tl.arange(0, BLOCK))))
    if tl.atomic_add(done, 1, sem=SEM) == PARTS - 1:
        tl.store(out, tl.sum(tl.load(parts + tl.arange(0, PARTS))))


x = Buffer(tl.int32, 64 * 1024, init=1)
parts, done, out = Buffer(tl.int32, 64), Buffer(tl.int32, 1), Buffer(tl.int32, 1)
write_scenario("total.yaml", total, (64,), x, parts, done, out, BLOCK=1024, PARTS=64, SEM=sys.argv[1])

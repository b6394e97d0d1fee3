"""Operations on the bits of a 64-bit word, for use inside kernels."""

from typing import Any

from numba import types
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic


def _ones(typing: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return (types.int64(word), build) if word.bitwidth == 64 else None


#: The number of set bits, and the position of the lowest.
ones: Any = intrinsic(_ones)
trailing_zeros: Any = numbers.trailing_zeros

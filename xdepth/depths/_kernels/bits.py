"""Operations on the bits of a 64-bit word, for use inside kernels."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from ..._compile.jit import native


def _ones(typing: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return (types.int64(word), build) if word.bitwidth == 64 else None


def _trailing_zeros(typing: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return word(word), build


def _plain_ones(word: Any) -> np.int64:
    return np.int64((int(word) % 2**64).bit_count())


def _plain_trailing_zeros(word: Any) -> Any:
    return type(word)(_plain_ones(~int(word) & (int(word) - 1)))


#: The number of set bits, and the position of the lowest.
ones = native(_ones, _plain_ones)
trailing_zeros = native(_trailing_zeros, _plain_trailing_zeros)

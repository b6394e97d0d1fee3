"""What all the estimators share: their depth, and how curves come in and results go out."""

import copy
import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import xarray as xr
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._engine import Output, is_lazy
from .._frame import Dims, Weights
from .._frame.values import finer, numeric
from .._kernels.clean import clean, rounded
from .._reference import Grid, Group, GroupDepth
from .._scoring.method import Method

_SHARED = """method : str or callable, default "mbd"
    The depth: a name, or a function such as ``functools.partial(xdepth.projection, skew=True)``.
    A point-cloud depth, such as "halfspace", treats each row as a point.
dim : str or sequence of str, optional
    For DataArrays, the dimension that a curve runs along, or that holds a point's coordinates.
    All the others index curves. A plain 2-D array has a curve in each row.
component, component_weights, weights, min_coverage : optional
    As for the depth.
folds : int or None, default 32
    A training curve's depth in its own class is taken without it. That is exact for the
    integrated family and the plain halfspace depth. With any other depth, a class of more than
    ``folds`` curves is held out in that many parts. None holds out each curve alone."""


@dataclass(repr=False, eq=False, kw_only=True)
class DepthEstimator(BaseEstimator):
    """An estimator that stands on the depth of a curve in each of several groups."""

    method: Method = "mbd"
    dim: Dims | None = None
    component: Hashable | None = None
    component_weights: Any = None
    weights: Weights = None
    min_coverage: float | None = None
    folds: int | None = 32

    _shared_help = _SHARED
    if TYPE_CHECKING:
        _groups: list[Group] = field(init=False)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__doc__:
            cls.__doc__ = inspect.cleandoc(cls.__doc__).replace("{shared}", cls._shared_help)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _read(self, X: Any) -> tuple[xr.DataArray, np.ndarray]:
        """The training set, labelled and bare. It sets the grid and the depth."""
        self._labelled = is_labelled(X)
        if self._labelled:
            self._grid = Grid(X, self._needs_dim(X), self.component)
            self.n_features_in_ = self._grid.points * self._grid.components
            self.__dict__.pop("feature_names_in_", None)
        else:
            if self.component is not None:
                raise ValueError("component= needs a DataArray; a plain array has no such axis.")
            X = xr.DataArray(self._plain(X, reset=True), dims=("curve", "feature"))
            self._grid = Grid(X, "feature", None)
        self._depth = GroupDepth(
            self.method, self._grid, self.folds, weights=self.weights,
            min_coverage=self.min_coverage, component_weights=self.component_weights,
        )  # fmt: skip
        self._coarser: dict[int, Self] = {}
        return X, self._grid.values(X)

    def _facing(self, dtype: np.dtype) -> Self:
        """This fit, with its curves no finer than new ones of this dtype, so that ties hold."""
        if not finer(self._grid.precision, dtype):
            return self
        if dtype.itemsize not in self._coarser:
            twin = copy.copy(self)
            twin._coarser = {}
            twin._regroup([clean(rounded(group.members, dtype)) for group in self._groups])
            self._coarser[dtype.itemsize] = twin
        return self._coarser[dtype.itemsize]

    def _regroup(self, members: list[np.ndarray]) -> None:
        self._groups = [Group(self._depth, curves) for curves in members]

    def _depths(self, values: np.ndarray) -> np.ndarray:
        return np.stack([group.score(values) for group in self._groups], axis=1)

    def _apply(
        self,
        step: Callable[..., np.ndarray],
        X: Any,
        name: str,
        long_name: str,
        dtype: Any = np.float64,
        along: tuple[str, np.ndarray] | None = None,
    ) -> Any:
        """``step(self, values)`` for new data, labelled if that is. ``along`` is a further axis."""
        grid = self._grid
        if not is_labelled(X):
            if len(grid.dims) > 1:
                raise TypeError(
                    f"The training set had the dimensions {grid.dims}: pass a DataArray."
                )
            X = self._plain(X, reset=False)
            return step(self._facing(X.dtype), grid.flat(X))
        X = numeric(X)
        if not self._labelled:
            grid = Grid(X, self._needs_dim(X), None)
            grid.precision = self._grid.precision
            if grid.shape != self._grid.shape:
                raise ValueError(
                    f"The data is on another grid than the training set: its curves have shape "
                    f"{grid.shape}, not {self._grid.shape}."
                )
        attrs = {
            "long_name": long_name,
            "estimator": type(self).__name__,
            "method": self._depth.name,
        }
        output = Output("curve", () if along is None else (len(along[1]),), dtype)
        # A lazy result keeps this fit, even if the estimator is fitted again meanwhile.
        fit = self._facing(X.dtype)
        func = partial(step, copy.copy(fit) if is_lazy(X.data) else fit)
        result = grid.apply(func, X, output, name, attrs, along and along[0])
        return result if along is None else result.assign_coords({along[0]: along[1]})

    def _plain(self, X: Any, reset: bool) -> np.ndarray:
        if np.ma.isMaskedArray(X):
            X = np.ma.filled(X.astype(np.float64), np.nan)
        return validate_data(self, X, reset=reset, dtype="numeric", ensure_all_finite=False)

    def _needs_dim(self, X: xr.DataArray) -> Dims:
        if self.dim is None:
            raise ValueError(
                f"For a DataArray, {type(self).__name__} needs dim=, the dimension that a curve "
                f"runs along. Choose from {X.dims}."
            )
        return self.dim


def is_labelled(X: Any) -> bool:
    if isinstance(X, xr.Dataset):
        raise TypeError(
            f"Pass one variable, not a Dataset. Select one as ds[name] from {list(X.data_vars)}, "
            "or join several with ds.to_dataarray('variable') and set component='variable'."
        )
    return isinstance(X, xr.DataArray)

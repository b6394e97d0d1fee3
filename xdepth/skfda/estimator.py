"""xdepth's depths behind scikit-fda's interface. Importing this imports scikit-fda."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from .._extras import require
from .._reference import Reference
from .._scoring.method import resolve
from .convert import evaluate

_skfda = require("skfda", "fda")
_Base: Any = require("skfda.exploratory.depth", "fda").Depth


class Depth(_Base):
    """Any of xdepth's depths, for scikit-fda's boxplot, outlier detectors and classifiers.

    It takes an ``FDataGrid``, ``FDataBasis`` or ``FDataIrregular``. Like scikit-fda's
    multivariate depths it also takes an array, with the sample along its first axis and each
    point's coordinates along its last.

    Parameters
    ----------
    method : str or callable, default "mbd"
        The depth's name, or a function; ``functools.partial`` sets options.
    allow_nan : bool, default False
        Whether to accept gaps. The depths are right with them, but scikit-fda's ``Boxplot`` and
        its outlier detector then miss outliers without a warning. ``xdepth.boxplot`` does not.

    Examples
    --------
    >>> import skfda
    >>> from skfda.exploratory.visualization import Boxplot
    >>> fd = skfda.FDataGrid([[0, 0], [1, 1], [2, 2], [3, 3], [4, 4], [30, 30]])
    >>> Boxplot(fd, depth_method=xdepth.skfda.Depth("mbd")).outliers
    array([False, False, False, False, False,  True])
    """

    def __init__(
        self, method: str | Callable[..., xr.DataArray] = "mbd", *, allow_nan: bool = False
    ) -> None:
        self.method = method
        self.allow_nan = allow_nan

    @property
    def max(self) -> float:
        """The greatest possible depth. scikit-fda turns depths into outlyingness with it."""
        return resolve(self.method).highest

    def fit(self, X: Any, y: object = None) -> "Depth":
        """Keep the sample that later curves are scored against."""
        resolve(self.method)
        data = self._labelled(X)
        grid = [name for name in data.dims if str(name).startswith("t")]
        sample = "sample" if "problem0" in data.dims else None
        component = "component" if "component" in data.dims else None
        self.reference_ = Reference(data, grid, sample, component)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The depth of each curve in the fitted sample."""
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(self, "reference_")
        fitted = self.reference_.array
        data = self._labelled(X, fitted)
        if data.dims != fitted.dims:
            raise ValueError(
                f"These curves have the dimensions {data.dims}, but the fitted ones had "
                f"{fitted.dims}. Pass the same kind of data."
            )
        return self.reference_.depth(data, self.method).to_numpy()

    def fit_transform(self, X: Any, y: object = None) -> np.ndarray:
        """The depth of each curve among the others, in one pass."""
        own = self.fit(X).reference_
        roles = {"sample": own.sample, "component": own.component}
        return resolve(self.method)(own.array, own.dim, **roles).to_numpy()

    def _get_tags(self) -> dict[str, bool]:
        """scikit-fda's depth classifiers ask for these, which scikit-learn no longer supplies."""
        # scikit-learn 1.6 still reads all of its own here.
        older: dict[str, bool] = getattr(super(), "_get_tags", dict)()
        return older | {"stateless": False, "requires_y": False}

    def _labelled(self, X: Any, fitted: xr.DataArray | None = None) -> xr.DataArray:
        if isinstance(X, _skfda.representation.FData):
            wanted = None
            if fitted is not None and isinstance(X, _skfda.FDataBasis):
                wanted = [fitted[name].to_numpy() for name in fitted.xindexes]
            values, points = evaluate(X, wanted)
            grid = {f"t{number}": along for number, along in enumerate(points)}
            data = xr.DataArray(values, grid, ("sample", *grid, "component"))
            data = data[..., 0] if X.dim_codomain == 1 else data
        else:
            values = np.array(X, float)
            if values.ndim < 2:
                raise ValueError(
                    f"An array of points needs two axes or more, not shape {values.shape}."
                )
            problems = [f"problem{number}" for number in range(values.ndim - 2)]
            data = xr.DataArray(values, dims=("sample", *problems, "t"))
        if not self.allow_nan and np.isnan(values.min(initial=0)):
            raise ValueError(
                "The curves have gaps (NaN), on which scikit-fda's Boxplot and outlier detectors "
                "silently miss outliers, whatever the depth. Use xdepth.boxplot or xdepth.outliers "
                "on xdepth.from_fdata(fd), or, if only depths are needed, Depth(allow_nan=True)."
            )
        return data

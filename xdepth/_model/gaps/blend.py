"""How much each correction counts: stacked regression on hidden values (Breiman 1996)."""

import numpy as np
from scipy.optimize import nnls

from ..._engine import threads
from .batches import Batch
from .predictor import FITS, Curves, Predictor
from .process import bounded
from .trials import SHORT, WHOLE, Trials


class Blend:
    """A kind of gap is tried when it is first met. ``sample`` starts with the process's curves.

    ``inner`` marks the values that are not in a margin. ``local`` allows fits on similar curves.
    """

    def __init__(
        self, predictor: Predictor, sample: Curves, inner: np.ndarray, local: bool
    ) -> None:
        self.predictor, self.sample, self.inner, self.local = predictor, sample, inner, local
        self._moments: dict[int, np.ndarray] = {}

    def shares(self, kind: int, usable: np.ndarray, local: bool) -> np.ndarray:
        """Of the ``local`` fits, if wanted, and then of the guides that are ``usable``."""
        on = np.r_[[local and kind != WHOLE] * FITS, usable, True]
        shares = np.zeros(len(on))
        if on[:-1].any():
            if kind not in self._moments:
                self._moments[kind] = self._tried(kind)
            moments = self._moments[kind]
            on &= moments.diagonal() > 1e-12
            if on[-1] and on[:-1].any():
                root = np.linalg.cholesky(moments[on][:, on]).T
                shares[on] = *nnls(root[:, :-1], root[:, -1])[0], 0
        return shares[:-1]

    def predict(self, curves: Curves, rows: np.ndarray) -> np.ndarray:
        """These rows with the corrected prediction in their gaps."""
        predictor, gaps = self.predictor, curves.gaps[rows]
        filled = curves.values[rows] + predictor.process.mean
        cases = np.c_[predictor.kinds(curves, rows), curves.usable(rows, gaps)]
        cases, which = np.unique(cases, axis=0, return_inverse=True)
        shares = np.array(
            [[*self.shares(kind, np.array(on, bool), self.local), -1] for kind, *on in cases]
        )

        def change(batch: Batch) -> np.ndarray:
            found = predictor.corrections(curves, rows[batch.rows], gaps, batch)
            return (shares[which.ravel()[batch.rows], None] @ found)[:, 0]

        threads.run(change, Batch.split(gaps), lambda batch, found: batch.add(filled, found))
        return filled

    def _tried(self, kind: int) -> np.ndarray:
        """The products of the corrections and the error, summed over the trials of this kind."""
        predictor, sample, trials = self.predictor, self.sample, self.predictor.trials
        if kind < SHORT:
            trials = trials.some(trials.kinds == kind)
        else:
            seen = ~predictor.gaps & (self.inner | (kind != WHOLE))
            count = min(len(trials.rows) // SHORT, len(seen))
            trials = Trials.of(seen, predictor.grid, count, [kind])
        gaps = sample.gaps[trials.rows] | trials.hidden
        counted = (trials.hidden & self.inner).astype(float)
        found = np.zeros((len(gaps), *[FITS + sample.links.shape[1] + 1] * 2))

        def products(batch: Batch) -> np.ndarray:
            both = predictor.corrections(sample, trials.rows[batch.rows], gaps, batch)
            both *= batch.take(counted, batch.rows[:, None])
            return both @ both.swapaxes(1, 2)

        threads.run(
            products, Batch.split(gaps), lambda batch, own: found.__setitem__(batch.rows, own)
        )
        sizes = np.einsum("nkk->n", found)
        weights = np.sqrt(bounded(sizes)) * predictor.process.weights[trials.rows]
        # The fewer the curves, the nearer to 0 the corrections stay.
        ridge = np.eye(found.shape[1]) * (0.01 + 2 / len(set(trials.rows)))
        return np.tensordot(weights, found, 1) * (1 + ridge)

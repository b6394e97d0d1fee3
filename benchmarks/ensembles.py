"""``inclusion`` beside the package contour-depth: ``python -m benchmarks.ensembles``."""

from functools import partial

import numpy as np
import xarray as xr
from contour_depth.depth import compute_epsilon_inclusion_depth

import xdepth
from benchmarks.timing import best, header, row


def ensemble(members: int) -> xr.DataArray:
    """Distances from a centre that moves, on a half-degree grid."""
    y, x = np.ogrid[-180:180, -360:360]
    shifts = np.random.default_rng(0).normal(0, 9, (members, 3))
    maps = [(np.hypot(y - a, x - b) + c).astype("f4") for a, b, c in shifts]
    return xr.DataArray(np.array(maps), {"member": range(members), "y": y.ravel(), "x": x.ravel()})


def main() -> None:
    header(
        "Members × 360 × 720", "contour-depth, ms", "Masks, ms", "Fields, ms", "Largest difference"
    )
    for members in 50, 200:
        fields = ensemble(members)
        masks = fields > 150
        peer = partial(compute_epsilon_inclusion_depth, masks.to_numpy())
        ours = partial(xdepth.inclusion, masks, ("y", "x"))
        direct = partial(xdepth.inclusion, fields, ("y", "x"), isovalue=150)
        difference = float(abs(direct() - peer()).max())
        times = best(peer, warm=False), best(ours, 0.3), best(direct, 0.3)
        row(members, *(1e3 * time for time in times), f"{difference:.0e}")


if __name__ == "__main__":
    main()

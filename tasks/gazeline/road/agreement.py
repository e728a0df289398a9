"""How well predicted shares order billboards as measured gaze does."""

import numpy as np
import polars as pl

FEWEST_BOARDS = 10


def rank_correlation(predicted: pl.Series, measured: pl.Series) -> float | None:
    """Spearman's rho."""
    rho = pl.select(pl.corr(pl.lit(predicted), pl.lit(measured), method="spearman")).item()
    return None if len(measured) < FEWEST_BOARDS or np.isnan(rho) else float(rho)


def by_size_and_position(tracks: pl.DataFrame) -> pl.Series:
    """Each board's rank in `measured_share`, by a linear fit to all the other boards."""
    area, angle = tracks["max_area_share"].log(), tracks["mean_eccentricity_deg"].log1p()
    features = np.column_stack([np.ones(len(tracks)), area, angle])
    ranks, inverse = tracks["measured_share"].rank().to_numpy(), np.linalg.pinv(features)
    leverage = np.einsum("ij,ji->i", features, inverse).clip(max=1 - 1e-9)
    return pl.Series(ranks - (ranks - features @ (inverse @ ranks)) / (1 - leverage))

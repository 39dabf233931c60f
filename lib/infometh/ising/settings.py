"""The settings of a fit. A model table stores them, so that later steps treat it the same way."""

from dataclasses import dataclass

from infometh.commands.ising_fit import BOUNDS, IsingFit


@dataclass(frozen=True)
class FitSettings:
    """Empty bounds stand for those of the method. split_gain is the log-likelihood that a cut must gain."""

    method: str = IsingFit.method
    region_size: int = IsingFit.region_size
    gu_size: int = IsingFit.gu_size
    bounds: tuple[float, ...] = ()
    min_calls: int = IsingFit.min_calls
    split_gain: float = 10.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "bounds", tuple(self.bounds or getattr(BOUNDS, self.method)))

    @property
    def is_published(self) -> bool:
        return self.method == "published"

"""The settings of a fit. A model table stores them, so that later steps treat it the same way."""

from dataclasses import dataclass

from infometh.core.errors import SettingError, require_choice, require_range
from infometh.defaults import common
from infometh.defaults import ising as defaults


@dataclass(frozen=True)
class FitSettings:
    """Empty bounds stand for those of the method. split_gain is the log-likelihood that a cut must gain."""

    method: str = common.METHOD
    region_size: int = defaults.REGION_SIZE
    gu_size: int = defaults.GU_SIZE
    bounds: tuple[float, ...] = ()
    min_calls: int = defaults.MIN_CALLS
    split_gain: float = defaults.SPLIT_GAIN

    def __post_init__(self) -> None:
        require_choice("--method", self.method, common.METHODS)
        require_range("--region-size", self.region_size, 1, defaults.LARGEST_REGION_SIZE)
        require_range("--gu-size", self.gu_size, 1, defaults.LARGEST_GU_SIZE)
        require_range("--min-calls", self.min_calls, 1)
        require_range("--split-gain", self.split_gain, 0)
        if self.region_size % self.gu_size:
            raise SettingError(
                f"--gu-size {self.gu_size} does not divide --region-size {self.region_size}. "
                "Choose a region size that is a whole number of GUs."
            )
        if self.region_size > self.gu_size * defaults.MOST_GUS_PER_REGION:
            raise SettingError(
                f"A region can hold at most {defaults.MOST_GUS_PER_REGION} GUs. Lower --region-size or raise --gu-size."
            )
        object.__setattr__(self, "bounds", tuple(map(float, self.bounds or defaults.BOUNDS[self.method])))
        if len(self.bounds) != len(defaults.PARAMETERS):
            raise SettingError(f"--bounds takes five numbers, for {', '.join(defaults.PARAMETERS)}.")
        for name, bound, largest in zip(defaults.PARAMETERS, self.bounds, defaults.LARGEST_BOUNDS, strict=True):
            require_range(f"--bounds for {name}", bound, 0, largest)

    @property
    def is_published(self) -> bool:
        return self.method == "published"

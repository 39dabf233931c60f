"""Which samples are compared with which, and how their labels may be permuted."""

from typing import NamedTuple, Self

import numpy as np

from infometh.core.samples import CONTROL, TREATMENT, Samples

UNREPLICATED_NOTE = (
    "With one sample in each group, variation between individuals was not measured: the results say where these two "
    "samples differ, not where their groups do."
)
# A compromise: each permutation costs as much as the search itself. Three against three have just nine.
_MOST_PERMUTATIONS = 9


class Design(NamedTuple):
    """Positions in the list of samples. If paired, treatment[i] and control[i] come from one individual."""

    treatment: tuple[int, ...]
    control: tuple[int, ...]
    paired: bool = False

    @classmethod
    def of(cls, samples: Samples) -> Self:
        treatment, control = (
            tuple(i for i, sample in enumerate(samples) if sample.role == role) for role in (TREATMENT, CONTROL)
        )
        if samples.is_paired:
            control_of = {samples[i].pair: i for i in control}
            control = tuple(control_of[samples[i].pair] for i in treatment)
        return cls(treatment, control, samples.is_paired)

    @property
    def samples(self) -> tuple[int, ...]:
        return self.treatment + self.control

    @property
    def has_replicates(self) -> bool:
        return len(self.samples) > 2

    def self_check(self) -> "Design | None":
        """One half of the controls against the other; of the treatment samples, if only they are replicated."""
        group = self.control if len(self.control) > 1 else self.treatment
        half = len(group) // 2
        return Design(group[:half], group[half:]) if half else None

    def permutations(self) -> np.ndarray:
        """Rows of +1 (treatment) and -1, with a column per sample or pair. The first row has the true labels.

        The others are distinct ways to mix the groups, or to swap samples within pairs.
        """
        true = np.array([1] * len(self.treatment) + ([] if self.paired else [-1] * len(self.control)))
        rng = np.random.default_rng(0)
        found = {tuple(true): None}
        for _ in range(50 * _MOST_PERMUTATIONS):
            drawn = rng.choice([1, -1], len(true)) if self.paired else rng.permutation(true)
            # A permutation close to the true labels would carry true differences into the null.
            if tuple(-drawn) not in found and abs(np.mean(drawn * true)) <= self._closest_mix():
                found[tuple(drawn)] = None
        return np.array(list(found)[: _MOST_PERMUTATIONS + 1], np.float64)

    def _closest_mix(self) -> float:
        """Halfway between the agreement of the true labels with themselves and that with a random permutation."""
        if self.paired:
            return 0.5
        imbalance = (len(self.treatment) - len(self.control)) / len(self.samples)
        return (1 + imbalance**2) / 2

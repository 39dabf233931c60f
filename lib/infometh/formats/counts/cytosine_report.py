"""Bismark's cytosine report: chrom, 1-based position, strand, methylated, unmethylated, context, three bases."""

from collections.abc import Sequence

import numpy as np

from infometh.calling.byte_access import wide, window
from infometh.core.kernel import kernel
from infometh.formats.genome.sequence import Genome

_TAB, _ZERO = b"\t0"
_PLUS, _MINUS = b"+-"
_LONGEST_FIELDS = 48
_ENDING_SIZE = 9
_N = 4


def _ending(second: int, third: int) -> bytes:
    """The last two columns for a C followed by two bases, numbered as in ACGTN."""
    bases = "C" + "ACGTN"[second] + "ACGTN"[third]
    context = "CG" if bases[1] == "G" else "CHG" if bases[2] == "G" else "CHH"
    return f"\t{context}\t{bases}\n".encode()


class CytosineReport:
    """Makes the lines of covered cytosines. The genome must hold all four letters."""

    def __init__(self, genome: Genome, contexts: Sequence[str]) -> None:
        self._genome = genome
        names = [name.encode() + b"\t" for name in genome.contigs]
        self._names = np.frombuffer(bytearray().join(names), np.uint8)
        self._name_starts = np.cumsum([0, *map(len, names)])
        endings = [_ending(second, third) for second in range(5) for third in range(5)]
        self._endings = np.array([list(ending.ljust(_ENDING_SIZE)) for ending in endings], np.uint8)
        self._ending_sizes = np.array([len(ending) * (ending.split()[0].decode() in contexts) for ending in endings])

    def lines(self, places: np.ndarray, counts: np.ndarray) -> memoryview:
        """counts is (places, 2): unmethylated, methylated."""
        chrom, position = self._genome.locate(places)
        text = np.empty(np.diff(self._name_starts)[chrom].sum() + _LONGEST_FIELDS * len(places), np.uint8)
        a, c, g, t = (self._genome.bases[letter].bits for letter in "ACGT")
        names, endings = (self._names, self._name_starts), (self._endings, self._ending_sizes)
        return text[: _write_lines(places, chrom, position, counts, a, c, g, t, *names, *endings, text)].data


@kernel
def write_number(text: np.ndarray, at: int, number: int) -> int:
    """Write the digits of a number that is not negative, and return where they end."""
    end, limit = at + 1, 10
    while number >= limit:
        end, limit = end + 1, limit * 10
    rest, ten = np.uint64(number), np.uint64(10)
    for k in range(end - 1, at - 1, -1):
        text[np.uint64(k)] = np.uint64(_ZERO) + rest % ten
        rest //= ten
    return end


@kernel
def _write_lines(
    places: np.ndarray,
    chrom: np.ndarray,
    position: np.ndarray,
    counts: np.ndarray,
    a_bits: np.ndarray,
    c_bits: np.ndarray,
    g_bits: np.ndarray,
    t_bits: np.ndarray,
    names: np.ndarray,
    name_starts: np.ndarray,
    endings: np.ndarray,
    ending_sizes: np.ndarray,
    text: np.ndarray,
) -> int:
    at = wide(0)
    for row in range(len(places)):
        start = places[row] - 2
        a, c, g, t = window(a_bits, start), window(c_bits, start), window(g_bits, start), window(t_bits, start)
        is_top = c >> 2 & 1
        a, c, g, t, second, third = (a, c, g, t, 3, 4) if is_top else (t, g, c, a, 1, 0)
        ending = 0
        for bit in (second, third):
            ending = 5 * ending + _N - 4 * (a >> bit & 1) - 3 * (c >> bit & 1) - 2 * (g >> bit & 1) - (t >> bit & 1)
        if not ending_sizes[ending]:
            continue
        for k in range(name_starts[chrom[row]], name_starts[chrom[row] + 1]):
            text[np.uint64(at)] = names[np.uint64(k)]
            at += 1
        at = write_number(text, at, position[row] + 1)
        text[at], text[at + 1], text[at + 2] = _TAB, _PLUS if is_top else _MINUS, _TAB
        at = write_number(text, at + 3, wide(counts[row, 1]))
        text[at] = _TAB
        at = write_number(text, at + 1, wide(counts[row, 0]))
        for k in range(_ENDING_SIZE):
            text[np.uint64(at + k)] = endings[ending, k]
        at += ending_sizes[ending]
    return at

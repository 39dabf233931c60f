"""Recognising spike-in controls and the chloroplast, which tell about conversion and not about the sample."""

import re

UNMETHYLATED, METHYLATED = "unmethylated", "methylated"
_LONGEST_CONTROL = 300_000  # a nuclear chromosome can be called ChrC too
_NAMES = {
    METHYLATED: re.compile(r"puc19|^(L09137|M77789)\b|xp12|^(phage_?)?t4$", re.IGNORECASE),
    UNMETHYLATED: re.compile(
        r"lambda|chloroplast|plastid|phix|^(J02459|NC_001416|NC_000932|AP000423)\b|^(chr_?)?(pt|pltd)$|^chr[cl]$",
        re.IGNORECASE,
    ),
}


def control_kind(name: str, length: int = 0) -> str | None:
    """UNMETHYLATED or METHYLATED for a contig that is a known control, else None. A length of 0 is unknown."""
    if length > _LONGEST_CONTROL:
        return None
    return next((kind for kind, pattern in _NAMES.items() if pattern.search(name)), None)

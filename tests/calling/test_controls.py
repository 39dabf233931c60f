import pytest

from infometh.formats.genome.controls import control_kind


@pytest.mark.parametrize(
    ("name", "length", "kind"),
    [
        ("phage_lambda", 48_502, "unmethylated"),
        ("J02459.1", 48_502, "unmethylated"),
        ("ChrC", 154_478, "unmethylated"),
        ("Pt", 0, "unmethylated"),
        ("plasmid_puc19c", 2686, "methylated"),
        ("ChrC", 558_804, None),
        ("chrC1", 0, None),
        ("chrM", 16_569, None),
    ],
)
def test_controls_are_known_by_name_and_size(name, length, kind):
    assert control_kind(name, length) == kind

import pytest

from infometh.formats.genome.annotations import read_genes
from infometh.formats.tables.comparisons import open_differences


@pytest.fixture(scope="session")
def reference(shared):
    return shared / "reference/informme/dmr_rank"


@pytest.fixture(scope="session")
def test_tracks(reference):
    return sorted(reference.glob("input/JSD-test*"))


@pytest.fixture(scope="session")
def null_tracks(reference):
    return sorted(reference.glob("input/JSD-ref*"))


@pytest.fixture(scope="session")
def data(test_tracks, null_tracks):
    return open_differences("published", test_tracks, null_tracks)


@pytest.fixture(scope="session")
def annotation(reference, data):
    return read_genes(reference / "input/transcripts.tsv", data.header.contigs)

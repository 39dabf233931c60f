"""Against the results of informME itself."""

import gzip

import numpy as np
import pandas as pd
import pytest

from infometh.ising.chain import fill_chain
from infometh.ising.landscape import landscape_of
from infometh.ising.regions import LOW_DEPTH, OK, Regions, fit_regions
from infometh.ising.settings import FitSettings
from infometh.ising.sites import grid_edges
from infometh.ising.units import unit_statistics
from ising.data import PARAMETERS, read_track, read_tsv, reference_sites, write_calls

PUBLISHED = FitSettings("published")
SAMPLES = [("toy", "normal"), ("toy", "cancer"), ("toy", "pooled"), ("sparse", "simA"), ("sparse", "simB")]
TRACKS = ["MML", "NME", "METH", "VAR", "ENTR", "ESI", "MSI", "TURN", "CAP", "RDE"]
# The original only approximates the one GU with 19 CpGs.
APPROXIMATED = {"NME": 1e-3, "MSI": 0.01, "ESI": 0.05}


class Reference:
    def __init__(self, shared, name, sample):
        self.folder, self.sample = shared / "reference/informme" / name, sample
        self.sites, self.names = reference_sites(self.folder, ["normal", "cancer"] if sample == "pooled" else [sample])
        self.edges = grid_edges(self.sites, 3000)
        fits = self.table("fits.tsv")
        if name == "sparse":
            fits = pd.concat([fits, self.table("input/theta.tsv").query("chrom == 'chr2'")])
        self.fits = fits.set_index(["chrom", "region_start"]).reindex(self.keys(self.edges, 3000, first_base=1))
        theta = np.ascontiguousarray(self.fits[PARAMETERS]).copy()
        self.regions = Regions(self.edges, np.where(np.isnan(theta[:, 0]), LOW_DEPTH, OK), theta, None, None)
        self.unit_edges = grid_edges(self.sites, 150)
        self.unit_keys = self.keys(self.unit_edges, 150)

    def table(self, name):
        table = read_tsv(self.folder / name)
        return table[table["sample"] == self.sample]

    def keys(self, edges, size, first_base=0):
        chrom, position = self.sites.chrom[edges[:-1]], self.sites.position[edges[:-1]]
        return pd.MultiIndex.from_arrays([np.array(self.names)[chrom], position // size * size + first_base])

    def track_path(self, name):
        is_toy = self.folder.name == "toy"
        return self.folder / "tracks" / (f"{name}-toy_{self.sample}.bed" if is_toy else f"{name}-{self.sample}.bed.gz")

    def track(self, name):
        return read_track(self.track_path(name)).set_index(["chrom", "start"]).value

    def chain(self, theta):
        chain = np.empty_like(self.sites.counts)
        for first, last, row in zip(self.edges[:-1], self.edges[1:], theta, strict=True):
            fill_chain(row, self.sites.position[first:last], self.sites.density[first:last], chain[first:last])
        return chain

    def nll(self, theta):
        terms = (self.sites.counts * np.log(self.chain(theta))).sum(axis=1)
        return -np.add.reduceat(terms, self.edges[:-1]) / self.fits.n_runs.to_numpy()


@pytest.fixture(scope="module", params=SAMPLES, ids="-".join)
def reference(shared, request):
    return Reference(shared, *request.param)


def test_the_likelihood_at_their_theta_is_theirs(reference):
    np.testing.assert_allclose(reference.nll(reference.regions.theta), reference.fits.nll, atol=1e-8, rtol=0)


@pytest.mark.parametrize("sample", ["normal", "cancer", "pooled"])
def test_the_chain_is_theirs(shared, sample):
    toy = Reference(shared, "toy", sample)
    expected = toy.table("sites.tsv.gz")
    chain = toy.chain(toy.regions.theta)
    np.testing.assert_allclose(chain[:, 1], expected.marginal, atol=1e-10, rtol=0)
    inner = np.setdiff1d(np.arange(len(chain)), toy.edges)
    steps = expected[["p_next0_given0", "p_next0_given1"]].to_numpy()[inner - 1]
    np.testing.assert_allclose(chain[inner][:, [2, 4]], steps, atol=1e-10, rtol=0)


def test_level_distributions_are_theirs(reference):
    pmfs, edges = landscape_of(reference.sites, reference.regions, PUBLISHED).pmfs, reference.unit_edges
    expected = reference.table("gu_pmf.tsv.gz")
    assert len(expected) > 150
    for row in expected.itertuples():
        unit = reference.unit_keys.get_loc((row.chrom, row.gu_start - 1))
        error = pmfs[edges[unit] + unit : edges[unit + 1] + unit + 1] - np.array(row.pmf.split(","), float)
        assert np.abs(error).max() < (1e-10 if row.n_sites < 19 else 5e-3)


def test_every_track_has_their_lines_and_values(reference):
    units = unit_statistics(landscape_of(reference.sites, reference.regions, PUBLISHED), PUBLISHED, sensitivity=True)
    units = pd.DataFrame(units, reference.unit_keys)
    for name in TRACKS:
        ours, expected = units.dropna(subset=name.lower()), reference.track(name)
        assert list(ours.index) == list(expected.index), name
        tolerance = np.where(ours.n_cpgs < 19, 1e-6, APPROXIMATED.get(name, 1e-6))
        assert (np.abs(ours[name.lower()].to_numpy() - expected.to_numpy()) <= tolerance).all(), name


def test_no_fit_is_worse_than_theirs(reference):
    regions = fit_regions(reference.sites, PUBLISHED)
    assert list(regions.status == OK) == list(reference.fits.nll.notna())
    best = np.minimum(reference.fits.nll, reference.fits.nll_best).to_numpy()
    assert np.nanmax(reference.nll(regions.theta) - best) < 1e-6


def test_equally_good_fits_give_their_statistics(reference):
    regions = fit_regions(reference.sites, PUBLISHED)
    calls, edges = reference.sites.calls(), reference.edges
    is_equal = np.abs(reference.nll(regions.theta) - reference.fits.nll.to_numpy()) < 1e-8
    comparable = is_equal & (calls[edges[:-1]] > 0) & (calls[edges[1:] - 1] > 0)
    assert comparable.sum() >= 5
    inside = np.repeat(comparable, np.diff(np.searchsorted(reference.unit_edges, edges)))
    ours, theirs = (
        unit_statistics(landscape_of(reference.sites, fits, PUBLISHED), PUBLISHED)
        for fits in (regions, reference.regions)
    )
    for name in ("mml", "nme"):
        assert np.nanmax(np.abs(ours[name] - theirs[name])[inside]) < 1e-4


def test_pooled_tracks_have_their_names_and_track_lines(shared, run_tool, tmp_path):
    toy = Reference(shared, "toy", "pooled")
    contigs = dict.fromkeys(toy.names, 10_000)
    calls = [write_calls(tmp_path / s, reference_sites(toy.folder, [s])[0], contigs, s) for s in ("normal", "cancer")]
    run_tool("ising-fit", *calls, "-o", tmp_path / "m.parquet", "--method", "published", "--sample", "toy_pooled")
    run_tool("gu-stats", tmp_path / "m.parquet", "-o", tmp_path / "gu.tsv.gz", "--tracks", tmp_path, "--sensitivity")
    for name in TRACKS:
        ours, theirs = tmp_path / toy.track_path(name).name, toy.track_path(name)
        assert ours.read_text().splitlines()[0] == theirs.read_text().splitlines()[0]
    mml = read_track(tmp_path / "MML-toy_pooled.bed")
    assert ((mml.end == mml.start + 150) | (mml.end == 10_000)).all()
    assert np.quantile(np.abs(mml.value.to_numpy() - toy.track("MML").to_numpy()), 0.95) < 1e-4
    with gzip.open(tmp_path / "gu.tsv.gz") as table:
        assert list(read_tsv(table).mml.dropna()) == list(mml.value)

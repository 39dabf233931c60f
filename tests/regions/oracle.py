"""The definitions, word for word. A read is a dict from the rows of its called CpGs to 0 or 1."""

import math
from collections import Counter
from statistics import fmean


def mean(values):
    known = [value for value in values if value is not None]
    return fmean(known) if known else math.nan


def level(reads, sites):
    return mean(read[site] for read in reads for site in sites if site in read)


def pdr(reads, sites, min_reads):
    def of(site):
        own = [len(set(read.values())) == 2 for read in reads if site in read and len(read) >= 4]
        return fmean(own) if len(own) >= min_reads else None

    return mean(map(of, sites))


def patterns(reads, sites):
    return [tuple(read[site] for site in sites) for read in reads if all(site in read for site in sites)]


def windows(sites, length):
    return [sites[i : i + length] for i in range(len(sites) - length + 1)]


def epipolymorphism(reads, sites, min_reads):
    seen = [patterns(reads, window) for window in windows(sites, 4)]
    return mean(1 - sum((n / len(own)) ** 2 for n in Counter(own).values()) for own in seen if len(own) >= min_reads)


def mhl(reads, sites):
    shares = {}
    for length in range(1, len(sites) + 1):
        substrings = [each for window in windows(sites, length) for each in patterns(reads, window)]
        if not substrings:
            break
        shares[length] = fmean(map(all, substrings))
    return sum(length * share for length, share in shares.items()) / sum(shares) if shares else math.nan


def entropy(levels):
    return -sum(n / len(levels) * math.log(n / len(levels)) for n in Counter(levels).values())


def nme(reads, sites, unit_of, min_reads):
    def of(unit):
        levels = [sum(pattern) for pattern in patterns(reads, unit)]
        n = len(levels)
        if n < min_reads:
            return None
        without_one = fmean(entropy(levels[:i] + levels[i + 1 :]) for i in range(n))
        return (n * entropy(levels) - (n - 1) * without_one) / math.log(len(unit) + 1)

    by_unit = {unit: of(unit) for unit in {unit_of[site] for site in sites}}
    return min(mean(by_unit[unit_of[site]] for site in sites), 1)

"""Regions in which one sample's molecules differ by haplotype, or fall into two classes."""

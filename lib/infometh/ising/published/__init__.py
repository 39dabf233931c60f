"""The DMR and gene tests of the informME papers, on tracks of JSD. Arrays in, arrays out."""

"""The Methyl-IT method: divergences of counts and their noise. Arrays in, arrays out."""

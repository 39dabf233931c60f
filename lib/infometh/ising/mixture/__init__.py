"""The default model: a mixture of Ising chains, built on the paper's chain as far as the molecules ask for more."""

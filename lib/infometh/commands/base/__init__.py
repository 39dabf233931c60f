"""How a tool and its options are declared."""

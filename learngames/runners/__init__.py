"""The env loop, the fused kernel, and sweeps."""

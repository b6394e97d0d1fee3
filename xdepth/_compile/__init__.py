"""How kernels are compiled, cached and interrupted."""

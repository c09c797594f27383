"""The shape of a graph: curvature, persistence, the lives of cycles and a spectral embedding."""

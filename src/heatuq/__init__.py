"""Neural ensembles for critical heat flux and spill fires, driven by Dakota."""

__version__ = "0.1.0"

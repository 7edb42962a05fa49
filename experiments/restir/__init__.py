"""An offline research renderer with every ReSTIR variant behind one interface, and equal-time studies of them."""

from _restir import InputError
from _restir import version as __version__

from .arrays import Picture
from .examples import example
from .images import bin_edges, display, metrics, read, write
from .renderer import Renderer, integrators, render
from .scene import Scene, load
from .studies.results import Results, load_results
from .studies.run import compare

__all__ = [
    "InputError",
    "Picture",
    "Renderer",
    "Results",
    "Scene",
    "__version__",
    "bin_edges",
    "compare",
    "display",
    "example",
    "integrators",
    "load",
    "load_results",
    "metrics",
    "read",
    "render",
    "write",
]

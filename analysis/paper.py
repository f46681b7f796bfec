"""The results of Apolloni, Bassis, Gaito, Malchiodi and Zoppis (2010), in one namespace."""

from ..core.knapsack.synthetic_instances import manufactured
from ..core.statistics.intervals import corollary_20, equation_16, lemma_2, lemma_3, theorem_19
from ..core.statistics.sample_size import equation_21, fewest, lemma_9, theorem_14
from .concepts.circles import Circle, Circles
from .concepts.clauses import Clause, MonotoneClauses
from .concepts.frontiers import compute_detail, tabulate_concepts
from .concepts.learning import ConceptClass, InconsistentSampleError, learn_concept
from .concepts.polygons import ConvexPolygons, Polygon
from .concepts.rectangles import Rectangle, Rectangles, maximal_rectangle
from .concepts.segments import HalfLines, Segment, Segments
from .simulation.urn_game import UrnGame, history, urn_of
from .twisting import simulate_twisting

__all__ = [
    "Circle",
    "Circles",
    "Clause",
    "ConceptClass",
    "ConvexPolygons",
    "HalfLines",
    "InconsistentSampleError",
    "MonotoneClauses",
    "Polygon",
    "Rectangle",
    "Rectangles",
    "Segment",
    "Segments",
    "UrnGame",
    "compute_detail",
    "corollary_20",
    "equation_16",
    "equation_21",
    "fewest",
    "history",
    "learn_concept",
    "lemma_2",
    "lemma_3",
    "lemma_9",
    "manufactured",
    "maximal_rectangle",
    "simulate_twisting",
    "tabulate_concepts",
    "theorem_14",
    "theorem_19",
    "urn_of",
]

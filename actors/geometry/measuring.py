"""Brings one measure of a checkout up to date, and sums it up for the log."""

from ...events.geometry import GeometryMeasured, GeometryRequested
from ...events.log import Log
from ...kernels.progress import Progress
from ...projections.checkouts import Checkouts
from ...projections.geometry.view import Barcode, GeometryView, Measured, Points
from ...projections.graph.segment import DamagedView
from ...projections.graph.view import GraphView
from ...workspace.store import Store


def measure(store: Store, log: Log, asked: GeometryRequested, progress: Progress) -> GeometryMeasured:
    checkout = Checkouts.fold(log).by_id(asked.checkout)
    graphs = GraphView(store, log, checkout)
    view = GeometryView(store, checkout.repository, graphs.current(progress), asked.recipe)
    try:
        edges = view.network.edges.undirected
    except DamagedView:
        view = GeometryView(store, checkout.repository, graphs.rebuild(progress), asked.recipe)
        edges = view.network.edges.undirected
    figures = _figures(view.current(progress))
    return GeometryMeasured(checkout.id, asked.recipe.measure, view.state, edges.size, len(edges.sources), figures)


def _figures(measured: Measured) -> dict[str, float]:
    if isinstance(measured, Barcode):
        loops = sum(bar.dimension for bar in measured.bars)
        return {"components": len(measured.bars) - loops, "loops": loops}
    if isinstance(measured, Points):
        return {"components": len(set(measured.components))}
    return {
        "mean": round(float(measured.values.sum()) / (len(measured.values) or 1), 6),
        "negative": int((measured.values < 0).sum()),
        "capped": int(measured.is_capped.sum()),
        "recomputed": measured.recomputed,
    }

"""What the defensive mode takes from `rank --defensive`: its candidates, and what to tell the model of each."""

from collections.abc import Iterable

from ...events.improving import Candidate
from ...projections.exposure import Exposure
from ...projections.graph.graph import Node
from ..exposure import by_function, flow_row, headline, trace
from ..queries.rows import place
from ..session import Session

FLOWS_TOLD = 3


def exposed(session: Session) -> list[Node]:
    return [node for node, _ in by_function(trace(session))]


def described(session: Session, candidates: Iterable[Candidate]) -> list[str]:
    """All at once, since a trace reads the whole repository."""
    traced = trace(session)
    return [_description(traced, candidate) for candidate in candidates]


def _description(traced: Exposure, candidate: Candidate) -> str:
    """A function that is named may be anywhere on a flow, or on none."""
    ours = {
        function
        for function, (holder, _) in traced.places.items()
        if (holder.path, holder.label) == (candidate.path, candidate.symbol)
    }
    flows = [flow for flow in traced.flows if any(hop.function in ours for hop in flow.trail.hops)]
    if not flows:
        return "Take its arguments for outside input, which must not steer a shell, SQL, a file path or a deserialiser."
    told = []
    for row in (flow_row(traced, flow) for flow in flows[:FLOWS_TOLD]):
        told += [f"Outside input: {headline(row)}", *(f"  {place(step)}: {step['text']}" for step in row["steps"])]
    return "\n".join(told)

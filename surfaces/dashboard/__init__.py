"""The web dashboard. Every route is a GET, and none is under /api, /mcp or /metrics."""

from functools import partial

from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from ..web.context import Context
from .news import news
from .pages import Pages, View
from .rendering import STATIC
from .views import activity, audit, code, fleet, geometry, symbol, work


def routes(context: Context) -> list[BaseRoute]:
    """They expect an `Access` at `request.state.access`."""
    pages, auditor = Pages(context), audit.Audit()
    views = (
        View("/", "Overview", "overview", activity.overview, is_live=True),
        View("/feed", "Feed", "feed", activity.feed, is_live=True),
        View("/agents", "Agents", "agents", activity.agents, is_live=True),
        View("/decisions", "Decisions", "decisions", activity.decisions, is_live=True),
        View("/tasks", "Tasks", "tasks", work.tasks, is_live=True),
        View("/runs", "Runs", "runs", work.runs, is_live=True),
        View("/code", "Code", "code", code.heat_map, is_live=True),
        View("/file", "File", "file", code.file, "/code", is_live=True),
        View("/search", "Search", "search", code.search, "/code"),
        View("/symbol", "Symbol", "symbol", symbol.symbol, "/code"),
        View("/symbol/zone", "Blast zone", "symbol_zone", symbol.zone, "/code"),
        View("/symbol/contract", "Contract", "symbol_contract", symbol.contract, "/code"),
        View("/symbol/changes", "History", "symbol_changes", symbol.changes, "/code"),
        View("/symbol/commits", "Commits", "symbol_commits", symbol.commits, "/code"),
        View("/geometry", "Geometry", "geometry", geometry.geometry),
        View("/geometry/measured", "Geometry", "geometry_measured", geometry.measured, "/geometry"),
        View("/audit", "Audit", "audit", auditor.state, is_live=True),
        View("/audit/verification", "Verification", "audit_verification", auditor.verification, "/audit"),
        View("/replay", "Replay", "replay", audit.replay, "/audit"),
        View("/fleet", "Fleet", "fleet", fleet.fleet, is_live=True),
    )
    return [
        *map(pages.route, views),
        Route("/news", partial(news, context), name="news", include_in_schema=False),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]

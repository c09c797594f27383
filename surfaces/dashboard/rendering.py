"""From a template and its values to a response."""

from hashlib import sha256
from pathlib import Path

import jinja2
from markupsafe import Markup
from starlette.responses import HTMLResponse

from ..answer import Row, counted, visible
from ..live import wording
from ..memory.shelf import short
from ..times import iso

STATIC = Path(__file__).parent / "static"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # What is erased from the store must not live on in a browser's cache.
    "Cache-Control": "no-store",
}


def _shown(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return visible(value)
    return "" if value is None else value


def _asset(name: str) -> str:
    """The address changes with the content, so an upgrade never meets a cached file."""
    return f"/static/{name}?v={sha256((STATIC / name).read_bytes()).hexdigest()[:8]}"


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    each.__name__: each
    for each in (
        *(wording.phrases, wording.nanoseconds, wording.relative, wording.duration),
        *(counted, wording.hue, wording.symbol_of, short, iso),
    )
}
_templates.globals["assets"] = {
    name: _asset(name) for name in ("dashboard.css", "dashboard.js", "htmx.min.js", "icon.svg")
}


def render(template: str, values: Row, is_whole: bool, status: int = 200) -> HTMLResponse:
    """Every template extends `frame`: the whole page, or for htmx only its content."""
    frame = "page.html" if is_whole else "fragment.html"
    return HTMLResponse(_templates.get_template(f"{template}.html").render(values, frame=frame), status, HEADERS)

"""The page: one document, and the styles and modules that it loads. It uses the public routes only."""

from functools import cache
from pathlib import Path, PurePosixPath
from typing import get_args

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader, StrictUndefined

from knowledge_navigator.domain.answer import MAX_QUESTION_CHARACTERS, Strategy
from knowledge_navigator.evaluation.judging import EXPLANATIONS
from knowledge_navigator.evaluation.summary import LATENCIES, TITLES
from knowledge_navigator.evaluation.wording import HEADLINE
from knowledge_navigator.server.access import Anyone

CONTENT_SECURITY_POLICY = "; ".join(
    (
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "img-src 'self'",
        "connect-src 'self'",
        "form-action 'none'",
        "base-uri 'none'",
        "frame-ancestors 'none'",
        # The browser itself then refuses to turn a string into markup, but for the plots.
        "require-trusted-types-for 'script'",
        "trusted-types plots",
    )
)
STATIC = Path(__file__).parent / "static"
# Windows takes media types from its registry, where a script is often text/plain, which browsers refuse.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

router = APIRouter(dependencies=[Anyone], include_in_schema=False)
_files = StaticFiles(directory=STATIC)


@router.get("/")
def page() -> HTMLResponse:
    return HTMLResponse(_document(), headers={"Content-Security-Policy": CONTENT_SECURITY_POLICY})


@router.get("/static/{path:path}")
async def static_file(path: str, request: Request) -> Response:
    response = await _files.get_response(path, request.scope)
    response.headers["Content-Type"] = f"{MEDIA_TYPES.get(PurePosixPath(path).suffix, 'text/plain')}; charset=utf-8"
    response.headers["Cache-Control"] = "no-cache"  # asked for again by its ETag, so an upgrade shows at once
    return response


@cache
def _document() -> str:
    templates = Environment(loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("page.html.jinja").render(
        modules=sorted(path.relative_to(STATIC).as_posix() for path in STATIC.glob("*/*.js")),
        constants={
            "maxQuestion": MAX_QUESTION_CHARACTERS,
            "strategies": get_args(Strategy),
            "metrics": [
                {"name": name, "group": group, "title": title, "isTime": name in LATENCIES}
                for name, (group, title) in TITLES.items()
            ],
            "headline": HEADLINE,
            "outcomes": EXPLANATIONS,
        },
    )

"""The server of the review page. It answers only this computer's browser, and only under the key in its address.

No request names a file. The page asks for a token by its number, and its own files are listed here.
"""

import io
import json
import secrets
import threading
import webbrowser
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import uvicorn
from PIL import Image
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from cuelang.corpus.tables.export import table_bytes
from cuelang.errors import CuelangError, FileError
from cuelang.studies.tables import Medium, as_columns
from cuelang.tools.review.session import Review
from cuelang.tools.review.tasks import LookAt, ReviewTask, Show, TokenEdit
from cuelang.views.review.address import HOST, Address

_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",  # so that no speech stays in the browser's folders
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_OF_SOUND_ALONE = ("sound", "spectrogram")  # these questions need not wait for a save
_MOST_COLUMNS = 4000  # of a spectrogram: more than any screen needs
# The page tries a change again after the first of these, and gives it up after the others.
_TRY_AGAIN, _REFUSED, _MALFORMED = 507, 409, 400

Asked = Mapping[str, Any]


class _PageAnswers:
    """Each public method answers the request of its name."""

    def __init__(self, review: Review, rater: str) -> None:
        self._review, self._rater = review, rater

    def _task(self, asked: Asked) -> ReviewTask:
        given = asked["task"]
        texts = {name: str(given.get(name, "")).strip() for name in ("rater", "code", "speaker", "of_class", "word")}
        size, show = max(int(given.get("size") or 0), 0), Show(given.get("show", Show.UNCHECKED))
        task = ReviewTask(LookAt(given["aspect"]), size=size, show=show, **texts)
        return replace(task, rater=self._rater) if self._rater else task

    def _token(self, asked: Asked) -> int:
        if asked["token"] not in range(len(self._review.tokens)):
            raise ValueError("no such token")
        return int(asked["token"])

    def about(self, asked: Asked) -> Response:
        return JSONResponse(self._review.about() | {"rater": self._rater})

    def queue(self, asked: Asked) -> Response:
        return JSONResponse(self._review.queue(self._task(asked)))

    def progress(self, asked: Asked) -> Response:
        """The page asks every few seconds, so this is also when a save in Praat is noticed."""
        self._review.fixes.look_for_changes()
        progress = self._review.progress(self._task(asked)) if asked.get("task") else None
        return JSONResponse({"progress": progress, "news": self._review.fixes.news})

    def token(self, asked: Asked) -> Response:
        return JSONResponse(self._review.shown(self._task(asked), self._token(asked)))

    def sound(self, asked: Asked) -> Response:
        return Response(self._review.sound(self._token(asked)).astype("<f4").tobytes(), media_type="audio/x-raw")

    def spectrogram(self, asked: Asked) -> Response:
        start, end, top, range_db = (float(asked[name]) for name in ("start", "end", "top", "range"))
        columns = min(max(int(asked["columns"]), 1), _MOST_COLUMNS)
        if not (np.isfinite([start, end, top]).all() and range_db > 0):
            raise ValueError("no such stretch")
        shades, picture = self._review.spectrogram(self._token(asked), start, end, columns, top, range_db), io.BytesIO()
        Image.fromarray((255 * (1 - shades[::-1])).astype(np.uint8)).save(picture, "PNG", compress_level=0)
        return Response(picture.getvalue(), media_type="image/png")

    def save(self, asked: Asked) -> Response:
        task = self._task(asked)
        edits = [TokenEdit(self._token(each), dict(each["before"]), dict(each["after"])) for each in asked["edits"]]
        refusals = self._review.save(task, edits)
        return JSONResponse({"refusals": refusals, "progress": self._review.progress(task)})

    def agreement(self, asked: Asked) -> Response:
        if self._rater:
            raise CuelangError("a blind rater is not shown the agreement")
        table = self._review.checking().table()
        rows = [
            [
                {"heading": each.column.whole_heading, "text": each.text, "number": each.column.format.is_number}
                for each in row
            ]
            for row in table.cells(Medium.PAGE)
        ]
        csv = table_bytes(as_columns(table.records())).decode() if rows else ""
        return JSONResponse({"title": table.title, "rows": rows, "notes": list(table.notes), "csv": csv})


def application(review: Review, address: Address, rater: str) -> Starlette:
    """With a `rater`, nothing that cuelang has found leaves the server."""
    ReviewTask(LookAt.VOT, rater)  # which refuses a name that no rater can have
    answers = _PageAnswers(review, rater)
    questions: dict[str, Callable[[Asked], Response]] = {
        name: getattr(answers, name) for name in vars(_PageAnswers) if not name.startswith("_")
    }
    files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}
    hosts, tickets = {f"{HOST}:{address.port}", f"localhost:{address.port}"}, [address.ticket]
    to_the_page = {"Location": f"/{address.key}/"}

    def guarded(answer: Callable[[Request], Awaitable[Response]]) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            host, given = request.headers.get("host"), request.path_params["path"].partition("/")[0]
            is_ours = host in hosts and request.headers.get("origin", f"http://{host}") == f"http://{host}"
            if is_ours and _is_secret(given, address.key):
                response = await answer(request)
            elif is_ours and tickets and _is_secret(given, tickets[0]):
                tickets.clear()
                response = Response(status_code=307, headers=to_the_page)
            else:
                response = PlainTextResponse("Open the whole address that `cuelang review` has printed.", 403)
            response.headers.update(_HEADERS)
            return response

        return endpoint

    async def file(request: Request) -> Response:
        _, slash, name = request.path_params["path"].partition("/")
        if not slash:
            return Response(status_code=307, headers=to_the_page)
        if path := files.get(name or "index.html"):
            return Response(path.read_bytes(), media_type=_TYPES[path.suffix])
        return PlainTextResponse("No such page.", 404)

    def answered(name: str, asked: Asked) -> Response:
        with nullcontext() if name in _OF_SOUND_ALONE else review.lock:
            return questions[name](asked)

    async def question(request: Request) -> Response:
        try:
            name = request.path_params["path"].partition("/")[2]
            return await run_in_threadpool(answered, name, json.loads(await request.body()))
        except CuelangError as error:
            return PlainTextResponse(str(error), _TRY_AGAIN if isinstance(error, FileError) else _REFUSED)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            return PlainTextResponse(f"cuelang cannot make sense of this request ({error!r})", _MALFORMED)

    routes = [Route("/{path:path}", guarded(file)), Route("/{path:path}", guarded(question), methods=["POST"])]
    return Starlette(routes=routes)


def _is_secret(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def serve(review: Review, address: Address, rater: str, browser: bool) -> None:
    """Until Ctrl-C. A save that is under way is finished first."""
    app = application(review, address, rater)
    config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", proxy_headers=False, server_header=False)
    if browser:  # a browser that runs in the terminal would not return
        threading.Thread(target=webbrowser.open, args=[address.ticket_url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run(sockets=[address.socket])
    with review.lock:
        review.fixes.look_for_changes()

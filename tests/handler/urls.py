"""Views as a team would add them, beside the hub's own."""

import asyncio
import io
import threading
from types import SimpleNamespace

from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.urls import path, reverse

from hub import urls
from hub.base import database
from hub.base.http import Later
from hub.tenants.models import Tenant

FILE = bytes(range(256)) * 4000
state = SimpleNamespace()


def reset():
    state.go, state.waiting, state.ended = threading.Event(), threading.Event(), threading.Event()
    state.file, state.loop = io.BytesIO(FILE), None


async def _go_is_set():
    state.waiting.set()
    while not state.go.is_set():  # noqa: ASYNC110 - the test's thread sets it
        await asyncio.sleep(0.01)


def file(request):
    return FileResponse(state.file, filename="file.bin")


def sync_stream(request):
    def pieces():
        try:
            yield "first\n"
            while not state.go.wait(0.01):
                yield ""
            yield Tenant.objects.get(pk=1).name
        finally:
            state.ended.set()

    return StreamingHttpResponse(pieces())


def async_stream(request):
    async def pieces():
        try:
            yield "first\n"
            await _go_is_set()
            yield (await Tenant.objects.aget(pk=1)).name
        finally:
            state.ended.set()

    return StreamingHttpResponse(pieces())


def echo(request):
    return StreamingHttpResponse(iter(lambda: request.read(4), b""))


echo.csrf_exempt = True


async def async_view(request):
    state.loop = asyncio.get_running_loop()
    try:
        await _go_is_set()
        return HttpResponse((await Tenant.objects.aget(pk=1)).name)
    finally:
        state.ended.set()


def later(request):
    async def respond():
        await _go_is_set()
        return HttpResponse(status=201)

    return Later(respond)


def failing_later(request):
    async def respond():
        raise RuntimeError("on purpose")

    return Later(respond)


def later_address(request):
    return Later(lambda: database.admin_pool.run(lambda: address(request)))


def address(request):
    return HttpResponse(reverse("admin:index"))


def own_close(request):
    class Closing(HttpResponse):
        def close(self):
            super().close()
            if Tenant.objects.exists():
                state.ended.set()

    return Closing()


def no_content(request):
    return HttpResponse("left out", status=204)


_VIEWS = [file, sync_stream, async_stream, echo, async_view, later, failing_later]
_VIEWS += [later_address, address, own_close, no_content]
urlpatterns = [*(path(view.__name__, view) for view in _VIEWS), *urls.urlpatterns]

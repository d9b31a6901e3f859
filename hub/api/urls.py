from django.urls import include, path, re_path

from hub.api import operations
from hub.api.openai.base import View as OpenAIView
from hub.api.schema import schema
from hub.api.views import no_such_route

urlpatterns = [
    path("ai-model-hub/", include("hub.api.original.urls")),
    path("api/v1/", include("hub.api.native.urls")),
    path("v1/", include("hub.api.openai.urls")),
    path("vercel/", include("hub.api.vercel.urls")),
    path("", include("hub.api.history.urls")),
    path("health", operations.health),
    path("health/ready", operations.ready),
    path("metrics", operations.metrics),
    path("api/schema", schema),
    re_path(r"^v1/", no_such_route, {"view_class": OpenAIView}),
    re_path(r"^(?:api/v1|ai-model-hub|vercel)/", no_such_route),
]

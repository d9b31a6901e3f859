from django.urls import include, path

from hub.api.health import health

urlpatterns = [
    path("ai-model-hub/", include("hub.api.original.urls")),
    path("api/v1/", include("hub.api.native.urls")),
    path("", include("hub.api.history.urls")),
    path("health", health),
]

from django.urls import path

from hub.api.native import chats

urlpatterns = [
    path("chats", chats.Chats.as_view()),
    path("chats/<path:id>/events", chats.Events.as_view()),
    path("chats/<path:id>/stop", chats.Stop.as_view()),
    path("chats/<path:id>/regenerate", chats.Regenerate.as_view()),
    path("chats/<path:id>/versions", chats.Versions.as_view()),
    path("chats/<path:id>/versions/<int:version>/restore", chats.Restore.as_view()),
    path("chats/<path:id>", chats.OneChat.as_view()),
]

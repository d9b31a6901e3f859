from django.urls import path

from hub.api.native import agents, chats, files, knowledge, markdown, sessions, usage, users

# An id may hold a slash, so the routes that end in one come last.
urlpatterns = [
    path("chats", chats.Chats.as_view()),
    path("chats/<path:id>/events", chats.Events.as_view()),
    path("chats/<path:id>/stop", chats.Stop.as_view()),
    path("chats/<path:id>/regenerate", chats.Regenerate.as_view()),
    path("chats/<path:id>/versions", chats.Versions.as_view()),
    path("chats/<path:id>/versions/<int:version>/restore", chats.Restore.as_view()),
    path("chats/<path:id>/feedback", chats.Rating.as_view()),
    path("chats/<path:id>/receipt", chats.ChatReceipt.as_view()),
    path("chats/<path:id>", chats.OneChat.as_view()),
    path("sessions", sessions.Sessions.as_view()),
    path("sessions/<path:id>/chats", sessions.SessionChats.as_view()),
    path("sessions/<path:id>/fork", sessions.Fork.as_view()),
    path("sessions/<path:id>/export", sessions.Export.as_view()),
    path("sessions/<path:id>", sessions.OneSession.as_view()),
    path("search", sessions.Search.as_view()),
    path("markdown", markdown.Markdown.as_view()),
    path("agents", agents.Agents.as_view()),
    path("agents/<path:agent_id>", agents.OneAgent.as_view()),
    path("files", files.Files.as_view()),
    path("files/<slug:id>", files.OneFile.as_view()),
    path("knowledge-bases", knowledge.Bases.as_view()),
    path("knowledge-bases/<slug:id>", knowledge.OneBase.as_view()),
    path("knowledge-bases/<slug:id>/documents", knowledge.Documents.as_view()),
    path("knowledge-bases/<slug:id>/documents/<slug:document_id>", knowledge.OneDocument.as_view()),
    path("knowledge-bases/<slug:id>/search", knowledge.Search.as_view()),
    path("usage", usage.Usage.as_view()),
    path("tokens", users.Tokens.as_view()),
    path("users/<path:name>/export", users.Export.as_view()),
    path("users/<path:name>", users.OneUser.as_view()),
]

from django.urls import path

from hub.api.original import views

urlpatterns = [
    path("ai/stream/chat", views.Ask.as_view()),
    path("ai/stream/chat/flow", views.Ask.as_view()),
    path("ai/stream/chat/flow/analyze_webpage_jsoup", views.AskAboutPage.as_view()),
    path("ai/sse/chat", views.Ask.as_view(names_events=True)),
    path("agent/list", views.AgentList.as_view()),
    path("agent/<path:id>", views.AgentDetail.as_view()),
    path("session/<path:id>", views.SessionDetail.as_view()),
    path("chat/<path:id>", views.ChatDetail.as_view()),
    path("chathis/<path:id>", views.EarlierAnswerDetail.as_view()),
]

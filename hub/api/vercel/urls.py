from django.urls import path

from hub.api.vercel import views

urlpatterns = [
    path("<path:agent>/chat/<path:id>/stream", views.Resume.as_view()),
    path("<path:agent>/chat/<path:id>/messages", views.Messages.as_view()),
    path("<path:agent>/chat/<path:id>/stop", views.Stop.as_view()),
    path("<path:agent>/chat", views.Send.as_view()),
]

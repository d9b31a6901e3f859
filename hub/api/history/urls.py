from django.urls import path

from hub.api.history import views

urlpatterns = [
    path("historyMessages", views.HistoryMessages.as_view()),
    path("sessionCallback", views.SessionCallback.as_view()),
    path("sessionHistory", views.SessionHistory.as_view()),
    path("historyList", views.HistoryList.as_view()),
    path("deleteMessages", views.DeleteMessages.as_view()),
    path("deleteSession", views.DeleteSession.as_view()),
]

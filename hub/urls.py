from django.contrib import admin
from django.urls import include, path
from drf_spectacular.views import SpectacularSwaggerView

from hub.web import views

urlpatterns = [
    path("", include("hub.api.urls")),
    path("", views.chat_page),
    path("admin-token", views.admin_token),
    path("key-token", views.key_token),
    path("sign-out", views.sign_out),
    path("api/docs", SpectacularSwaggerView.as_view(url="/api/schema", authentication_classes=[])),
    path("admin/login/", views.admin_login),
    path("admin/", admin.site.urls),
]

from django.urls import path

from xyglue_apps.team import views

urlpatterns = [
    path("account/", views.account, name="account"),
    path("account/password/", views.password, name="account-password"),
    path("account/tokens/", views.new_token, name="account-tokens"),
    path("account/tokens/<int:token_id>/revoke/", views.revoke_token, name="account-revoke"),
    path("activity/", views.activity_page, name="activity"),
]

"""Accounts in the admin. None is deleted or renamed, so the record of who did what stays true."""

from typing import Any, cast

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin
from unfold.widgets import (
    UnfoldAdminPasswordWidget,
    UnfoldAdminSelectWidget,
    UnfoldAdminTextInputWidget,
)

from xyglue_apps.team import accounts, api_tokens
from xyglue_apps.team.models import Account, ApiToken
from xyglue_apps.team.roles import ROLES
from xyglue_core.errors import InputError


class AccountForm(forms.ModelForm):  # type: ignore[type-arg]
    role = forms.ChoiceField(
        choices=[(name, name) for name in ROLES],
        widget=UnfoldAdminSelectWidget,
        help_text="A viewer reads. An approver also drives runs. An admin also edits the "
        "libraries and the accounts.",
    )
    new_password = forms.CharField(
        required=False,
        strip=False,
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        help_text="Leave it empty to change nothing. A new one ends the account's sessions and API "
        "tokens. An account without one cannot sign in.",
    )

    class Meta:
        model = Account
        fields = ["username", "is_active"]
        widgets = {"username": UnfoldAdminTextInputWidget(attrs={"autocomplete": "off"})}
        labels = {"username": "Name"}
        help_texts = {
            "username": "Letters, digits and @.+-_ only. It cannot be changed later.",
            "is_active": "Switching this off ends the account's sessions and API tokens.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["role"] = str(accounts.granted_role(self.instance))

    def clean_username(self) -> str:
        try:
            return accounts.check_new_name(self.cleaned_data["username"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def clean_new_password(self) -> str:
        password: str = self.cleaned_data["new_password"]
        try:
            if password:
                name = self.cleaned_data.get("username", self.instance.username)
                accounts.check_password(name, password)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return password


class _RecordsItself(ModelAdmin):  # type: ignore[misc]
    """The functions that make a change also record it, in better words than the admin's."""

    def log_addition(self, *_: Any) -> None:
        pass

    log_change = log_deletions = log_addition


@admin.register(Account)
class AccountAdmin(_RecordsItself):
    form = AccountForm
    fields = ["username", "role", "new_password", "is_active"]
    list_display = ["username", "granted_role", "is_active", "last_login"]
    list_filter = ["is_active"]
    search_fields = ["username"]
    ordering = ["username"]

    @admin.display(description="role")
    def granted_role(self, account: Account) -> str:
        return str(accounts.granted_role(account))

    def get_readonly_fields(self, request: HttpRequest, obj: Account | None = None) -> list[str]:
        return ["username"] if obj else []

    def get_form(self, request: HttpRequest, obj: Account | None = None, **kwargs: Any) -> Any:
        # Nobody can lock themselves out, so there is always an admin left.
        fixed = ["role", "is_active", "new_password"] if obj == request.user else []
        fixed += ["role"] if obj and obj.username == accounts.OWNER else []

        class Form(super().get_form(request, obj, **kwargs)):  # type: ignore[misc]
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **kwargs)
                for name in fixed:
                    self.fields[name].disabled = True

        return Form

    def has_delete_permission(self, request: HttpRequest, obj: Account | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Account, form: Any, change: bool) -> None:
        given, by = form.cleaned_data, cast(User, request.user)
        role, password = ROLES[given["role"]], given["new_password"] or None
        if change:
            accounts.set_role(obj, role, by=by)
            if password:
                accounts.set_password(obj, password, by=by)
        else:
            obj.pk = accounts.add(obj.username, role, password, by=by).pk
        accounts.set_active(obj, given["is_active"], by=by)


@admin.register(ApiToken)
class ApiTokenAdmin(_RecordsItself):
    """Deleting a token revokes it."""

    list_display = fields = ["label", "user", "created_at", "last_used_at"]
    search_fields = ["label", "user__username"]

    def has_add_permission(self, request: HttpRequest, obj: ApiToken | None = None) -> bool:
        return False

    has_change_permission = has_add_permission

    def delete_model(self, request: HttpRequest, obj: ApiToken) -> None:
        api_tokens.revoke(obj, by=cast(User, request.user))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[ApiToken]) -> None:
        for token in queryset:
            self.delete_model(request, token)

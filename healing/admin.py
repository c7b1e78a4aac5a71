"""Curating patterns. An edit meets the same rules as a seed or an import."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path, reverse
from import_export.admin import ImportExportModelAdmin
from pydantic import ValidationError
from unfold.admin import ModelAdmin
from unfold.contrib.import_export.forms import ExportForm, ImportForm
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextareaWidget

from healing.detector.diagnosis import Category
from healing.failure import NEVER_RETRIED
from healing.fixes.kinds import KINDS
from healing.library import curation
from healing.models import Pattern
from healing.pattern import DEFINITION, PatternSpec
from healing.web.changes import curate
from healing.web.transfer import PatternCsv, PatternJson, PatternResource, PatternYaml
from healing.web.trying import try_on
from xyglue_core.errors import InputError, describe_invalid
from xyglue_core.yaml_files import dump_yaml, parse_yaml


def _code(rows: int) -> Any:
    return UnfoldAdminTextareaWidget(
        attrs={"rows": rows, "class": "font-mono", "spellcheck": "false"}
    )


class PatternForm(forms.ModelForm):  # type: ignore[type-arg]
    category = forms.ChoiceField(
        choices=[("", "any"), *((c.value, c.value) for c in Category if c not in NEVER_RETRIED)],
        required=False,
        widget=UnfoldAdminSelectWidget,
    )
    match = forms.CharField(
        required=False,
        widget=_code(2),
        help_text="An RE2 expression, found anywhere in the error. Case is ignored.",
    )
    fix = forms.CharField(
        strip=False, widget=_code(7), help_text=f"YAML. Kinds: {', '.join(KINDS)}."
    )
    project = forms.CharField(
        required=False, widget=_code(1), help_text="A folder, if the fix is for that project alone."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["fix"] = dump_yaml(self.instance.fix) if self.instance.fix else ""
        for field in self.fields.values():
            field.show_hidden_initial = bool(self.instance.pk)

    def clean_key(self) -> str:
        return str(self.cleaned_data["key"]).lower()

    def clean_fix(self) -> Any:
        # Whether a `|` block ends in a newline must not hang on where the cursor was left.
        text = self.cleaned_data["fix"].removesuffix("\n") + "\n"
        try:
            return parse_yaml(text.encode(), "The fix")
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> dict[str, Any]:
        super().clean()
        given = self.cleaned_data
        if self.errors:
            return given
        if self.instance.pk:
            # What was left alone stays as it is now, which may not be as this form showed it.
            given |= {n: getattr(self.instance, n) for n in given if n not in self.changed_data}
        values = {name: given[name] for name in DEFINITION}
        try:
            spec = PatternSpec.model_validate(values | {"key": given.get("key", self.instance.key)})
        except ValidationError as error:
            raise forms.ValidationError(describe_invalid(error)) from None
        given |= spec.definition()
        # The same fix, typed another way, is no change.
        self.changed_data = [n for n in given if given[n] != getattr(self.instance, n)]
        return given


class TrialForm(forms.Form):
    text = forms.CharField(widget=_code(6), strip=False)
    pattern = forms.IntegerField(required=False, min_value=1, max_value=2**31)


@admin.register(Pattern)
class PatternAdmin(ModelAdmin, ImportExportModelAdmin):  # type: ignore[misc]
    form = PatternForm
    list_display = ["name", "category", "fix_kind", "origin", "status", "confidence", "record"]
    list_filter = ["status", "origin", "category"]
    search_fields = ["key", "name", "match", "category", "example", "fix"]
    ordering = ["id"]
    actions = ["approve", "disable", "reset"]
    fields = [
        *(("key", "name"), ("category", "status"), "match", "fix", "project"),
        *(("origin", "approved_by"), ("confidence", "record"), "example"),
    ]
    list_before_template = "healing/admin/trial_box.html"
    change_form_outer_after_template = "healing/admin/trial_box.html"

    resource_classes = [PatternResource]
    import_formats = export_formats = [PatternYaml, PatternJson, PatternCsv]
    import_form_class, export_form_class = ImportForm, ExportForm

    class Media:
        css = {"all": ["healing/admin.css"]}

    @admin.display(description="fix")
    def fix_kind(self, pattern: Pattern) -> str:
        return str(pattern.fix.get("kind", ""))

    @admin.display(description="worked", ordering="successes")
    def record(self, pattern: Pattern) -> str:
        return f"{pattern.successes} of {pattern.successes + pattern.failures}"

    @admin.action(description="Approve, and switch on")
    def approve(self, request: HttpRequest, chosen: QuerySet[Pattern]) -> None:
        self.message_user(request, f"Approved: {curate(request, 'approve', chosen)}.")

    @admin.action(description="Disable")
    def disable(self, request: HttpRequest, chosen: QuerySet[Pattern]) -> None:
        self.message_user(request, f"Switched off: {curate(request, 'disable', chosen)}.")

    @admin.action(description="Reset confidence, and a seed to what was shipped")
    def reset(self, request: HttpRequest, chosen: QuerySet[Pattern]) -> None:
        self.message_user(request, f"Reset: {curate(request, 'reset', chosen)}.")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Pattern]:
        return curation.library()

    def get_readonly_fields(self, request: HttpRequest, obj: Pattern | None = None) -> list[str]:
        fixed = ["origin", "confidence", "record", "approved_by", "example"]
        return [*fixed, "key"] if obj else fixed

    def has_delete_permission(self, request: HttpRequest, obj: Pattern | None = None) -> bool:
        # A deleted seed would come back. It can be disabled.
        return obj is None or obj.origin != Pattern.Origin.SEEDED

    def save_model(self, request: HttpRequest, obj: Pattern, form: Any, change: bool) -> None:
        was_pending = form.initial.get("status") == Pattern.Status.PENDING
        if obj.status == Pattern.Status.ACTIVE and (was_pending or "fix" in form.changed_data):
            obj.approved_by = request.user.get_username()
        elif "fix" in form.changed_data:
            # Whoever approved the old fix has not seen this one.
            obj.approved_by = ""
        # Only what the form holds, since a run may have moved the confidence in the meantime.
        edited = [*DEFINITION, "project", "status", "approved_by"]
        obj.save(update_fields=edited if change else None)

    def view_on_site(self, pattern: Pattern) -> str:
        return reverse("pattern", args=[pattern.key])

    def add_data_read_fail_error_to_form(self, form: Any, error: Exception) -> None:
        if not isinstance(error, InputError):
            raise error
        form.add_error("import_file", f"{str(error).rstrip('.')}. Nothing was imported.")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.trial)
        return [path("try/", view, name="healing_pattern_try"), *super().get_urls()]

    def trial(self, request: HttpRequest) -> HttpResponse:
        form = TrialForm(request.POST)
        context = {**self.admin_site.each_context(request), "title": "Try on some error text"}
        if form.is_valid():
            text, patterns = form.cleaned_data["text"], curation.library()
            if chosen := form.cleaned_data["pattern"]:
                patterns = patterns.filter(pk=chosen)
                context["original"] = patterns.first()
            context |= {"text": text, "trial": try_on(text, patterns)}
        return render(request, "healing/admin/trial.html", context | {"opts": self.opts})

"""Curating templates. Every change goes through the library, so the admin has no way round it."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import truncatechars
from import_export.admin import ImportExportModelAdmin
from unfold.admin import ModelAdmin
from unfold.contrib.import_export.forms import ExportForm, ImportForm
from unfold.widgets import UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from xyglue_apps.learning.library import curation
from xyglue_apps.learning.library.storage import spec_of
from xyglue_apps.learning.models import GroundRecord, Template
from xyglue_apps.learning.web import changes
from xyglue_apps.learning.web.transfer import TemplateJson, TemplateResource, TemplateYaml
from xyglue_core.brief.files import dump_brief, parse_brief
from xyglue_core.errors import XyglueError


class TemplateForm(forms.ModelForm):  # type: ignore[type-arg]
    text = forms.CharField(
        label="Brief",
        strip=False,
        widget=UnfoldAdminTextareaWidget(
            attrs={"rows": 28, "class": "font-mono", "spellcheck": "false"}
        ),
        help_text="A Brief file. Changing its steps, checks or goal resets the template.",
    )
    words = forms.CharField(
        label="Slots",
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text="Words of the goal that another word may replace. A change resets the template.",
    )

    class Meta:
        model = Template
        fields: list[str] = []

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["text"] = dump_brief(spec_of(self.instance).brief)
        self.initial["words"] = " ".join(self.instance.slot_words)
        for field in self.fields.values():
            field.show_hidden_initial = True

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return {}
        # What was left alone stays as it is now, which may not be as this form showed it.
        given = dict(self.initial) | {name: self.cleaned_data[name] for name in self.changed_data}
        slots = given["words"].replace(",", " ").split()
        try:
            brief = parse_brief(given["text"].encode(), "The Brief")
            curation.edited_spec(self.instance, brief, slots)
        except XyglueError as error:
            raise forms.ValidationError(str(error)) from None
        return {"edit": (brief, slots)}


def _action(name: str) -> Callable[..., None]:
    @admin.action(description=f"{name.capitalize()} the selected templates")
    def act(site: admin.ModelAdmin, request: HttpRequest, chosen: QuerySet[Template]) -> None:  # type: ignore[type-arg]
        for template_id in chosen.values_list("pk", flat=True):
            try:
                template = changes.curate(request, name, template_id)
                site.message_user(request, f"{template} is now {template.status}.")
            except XyglueError as error:
                site.message_user(request, str(error), messages.ERROR)

    act.__name__ = name
    return act


@admin.register(Template)
class TemplateAdmin(ModelAdmin, ImportExportModelAdmin):  # type: ignore[misc]
    form = TemplateForm
    list_display = ["id", "short_goal", "path", "status", "progress", "domain", "updated_at"]
    list_display_links = ["id", "short_goal"]
    list_filter = ["status", "path", "domain", "stack"]
    list_per_page = 25
    search_fields = ["goal", "label", "domain", "stack"]
    ordering = ["-updated_at"]
    actions = [_action(name) for name in curation.ACTIONS]
    readonly_fields = ["status", "progress", "promoted_by", "path", "stack", "playbook"]
    fields = [("status", "progress", "promoted_by"), ("path", "stack", "playbook"), "words", "text"]

    resource_classes = [TemplateResource]
    import_formats = export_formats = [TemplateYaml, TemplateJson]
    import_form_class, export_form_class = ImportForm, ExportForm

    @admin.display(description="goal", ordering="goal")
    def short_goal(self, template: Template) -> str:
        return truncatechars(template.goal, 80)

    @admin.display(description="verified runs", ordering="streak")
    def progress(self, template: Template) -> str:
        return f"{template.streak} (needs {template.needed})"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Template]:
        return Template.objects.defer("brief", "files")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Template, form: Any, change: bool) -> None:
        curation.edit(obj.pk, *form.cleaned_data["edit"], by=request.user.get_username())

    def add_data_read_fail_error_to_form(self, form: Any, error: Exception) -> None:
        if isinstance(error, XyglueError):
            form.add_error("import_file", str(error))
        else:
            super().add_data_read_fail_error_to_form(form, error)


@admin.register(GroundRecord)
class GroundRecordAdmin(ModelAdmin):  # type: ignore[misc]
    list_display = ["run_id", "short_goal", "status", "verified", "path_used", "finished_at"]
    list_filter = ["status", "verified"]
    search_fields = ["run_id", "goal", "domain"]
    ordering = ["-finished_at"]

    @admin.display(description="goal")
    def short_goal(self, record: GroundRecord) -> str:
        return truncatechars(record.goal, 80)

    def has_add_permission(self, request: HttpRequest, record: GroundRecord | None = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

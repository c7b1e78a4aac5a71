"""Accounts are Django's users. These tables hold their API tokens and their wrong passwords."""

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


class Account(User):
    """A user, under the name and the form that the admin shows."""

    class Meta:
        proxy = True


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    label = models.CharField(max_length=100)
    # The token is random and long, so a quick hash is as good as a slow one.
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "API token"
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.label}, of {self.user}"


class PasswordAttempt(models.Model):
    """One that was wrong, or is still being checked."""

    # Hashed, because people type their password into the field for the name.
    name = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Attempt from {self.address}"

from django import forms
from django.contrib import admin
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminPasswordWidget

from agents.models import Credential
from hub.base import secrets
from vendors import vendor_named
from vendors.environment import is_usable_key, is_usable_url


class KeyAndAddressForm(forms.ModelForm):
    """The form of a model that has a `base_url`, and an `encrypted_key` to send there."""

    key = forms.CharField(
        required=False,
        widget=UnfoldAdminPasswordWidget({"autocomplete": "new-password"}),
        help_text="Stored encrypted and never shown. Empty keeps the stored key.",
    )

    def check_key_and_address(self, *, moved: bool) -> None:
        url = self.cleaned_data["base_url"]
        key = self.cleaned_data["key"]
        if url and not is_usable_url(url):
            self.add_error(
                "base_url", "Give an http:// or https:// address with no password in it."
            )
        if key and not is_usable_key(key):
            self.add_error("key", "This holds a space or a character that no key has.")
        elif key:
            self.instance.encrypted_key = secrets.encrypt(key)
        elif self.instance.encrypted_key and moved:
            # Otherwise an admin who cannot read the key could have it sent to themselves.
            self.add_error(
                "key", "Enter the key again: a stored one is never sent to a new address."
            )


class CredentialForm(KeyAndAddressForm):
    def clean(self) -> None:
        if self.errors:
            return
        vendor = vendor_named(self.cleaned_data["vendor"])
        url = self.cleaned_data["base_url"]
        self.check_key_and_address(moved=bool({"vendor", "base_url"} & set(self.changed_data)))
        if not url and not vendor.default_url:
            self.add_error("base_url", "This vendor has no usual address, so it needs one.")
        if vendor.needs_key and not self.instance.encrypted_key and not self.has_error("key"):
            self.add_error("key", "This vendor needs a key.")


@admin.register(Credential)
class CredentialAdmin(ModelAdmin):
    form = CredentialForm
    fields = ["vendor", "base_url", "key", "label", "active"]
    list_display = ["vendor", "label", "base_url", "has_key", "active"]

    @admin.display(boolean=True, description="has a key")
    def has_key(self, credential: Credential) -> bool:
        return bool(credential.encrypted_key)

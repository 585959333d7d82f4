"""Who may use the server, and how people sign in."""

from typing import Self

from pydantic import BaseModel, Field, SecretStr, model_validator

from knowledge_navigator.domain.principal import DEFAULT_TENANT, TENANT_PATTERN, Principal, owner_of
from knowledge_navigator.settings.guards import CommaSeparated
from knowledge_navigator.settings.learning import MAX_DAYS
from knowledge_navigator.settings.llm import ServerAddress


class AccessSettings(BaseModel):
    tenant: str = Field(
        DEFAULT_TENANT,
        pattern=TENANT_PATTERN,
        description="The tenant that commands act in, as do a server's guests and the holder of API_KEY.",
    )
    session_hours: float = Field(
        12, gt=0, le=24 * 365, description="Hours for which a sign-in at the provider, and its groups, hold."
    )
    audit_days: float = Field(
        365, ge=0, le=MAX_DAYS, description="Days for which the audit log is kept; 0 records nothing."
    )
    oidc_issuer: ServerAddress | None = Field(
        None, description="The OpenID Connect provider at which people sign in to the page."
    )
    oidc_client_id: str | None = Field(None, description="What the provider knows this server as.")
    oidc_client_secret: SecretStr | None = Field(None, description="Left out for a public client.")
    public_url: ServerAddress | None = Field(
        None, description="The address that people open the page at; the provider sends them back to it."
    )
    oidc_scopes: str = Field("openid email profile", description="Some providers need `groups` added.")
    oidc_name_claim: str = Field("email", description="The claim that names a person.")
    oidc_groups_claim: str = Field(
        "groups", description="The claim that lists a person's groups; a dot reaches into another."
    )
    oidc_tenant_claim: str | None = Field(
        None, description="The claim that names a person's tenant, if they are not all in the server's own."
    )
    oidc_reader_groups: CommaSeparated = Field(
        (), description="The provider's groups whose members may read without being added; * is everyone."
    )
    oidc_editor_groups: CommaSeparated = Field((), description="Likewise, as editors.")
    oidc_admin_groups: CommaSeparated = Field((), description="Likewise, as admins.")

    @model_validator(mode="after")
    def _whole_provider(self) -> Self:
        if self.oidc_issuer and not (self.oidc_client_id and self.public_url):
            raise ValueError("NAVIGATOR_OIDC_ISSUER needs NAVIGATOR_OIDC_CLIENT_ID and NAVIGATOR_PUBLIC_URL")
        return self

    @property
    def owner(self) -> Principal:
        """Who the command line is."""
        return owner_of(self.tenant)

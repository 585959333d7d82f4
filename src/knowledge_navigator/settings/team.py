"""The services that a team's servers and workers share."""

from pydantic import BaseModel, Field, SecretStr, field_validator


class TeamSettings(BaseModel):
    database_url: SecretStr | None = Field(
        None,
        description="PostgreSQL with pgvector, for the default library: postgresql://USER:PASSWORD@HOST/NAME.",
    )
    redis_url: SecretStr | None = Field(
        None, description="Redis or Valkey, for the answer cache and the rate limits: redis://HOST:6379/0."
    )
    s3_url: str | None = Field(
        None,
        pattern=r"^s3://[A-Za-z0-9][A-Za-z0-9_.-]+(/[A-Za-z0-9_./-]*)?$",
        max_length=512,
        description="Where a library in PostgreSQL keeps its originals: s3://BUCKET or s3://BUCKET/PREFIX. "
        "Unset, they are in the database.",
    )
    s3_endpoint: str | None = Field(
        None,
        pattern=r"^https?://[^@\s]+$",
        description="The address of a compatible store. Unset, it is AWS.",
    )
    s3_access_key: SecretStr | None = Field(
        None, description="The key's id. Unset, AWS's own variables, profile or role are used."
    )
    s3_secret_key: SecretStr | None = Field(None, description="The key's secret.")

    @field_validator("database_url")
    @classmethod
    def _names_postgresql(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("postgresql://", "postgres://")):
            raise ValueError("it must begin with postgresql://")
        return url or None

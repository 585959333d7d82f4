"""The services that a team's servers and workers share."""

from pydantic import BaseModel, Field, SecretStr


class TeamSettings(BaseModel):
    database_url: SecretStr | None = Field(
        None,
        description="PostgreSQL with pgvector, for the default library: postgresql://USER:PASSWORD@HOST/NAME.",
    )
    redis_url: SecretStr | None = Field(
        None, description="Redis or Valkey, for the answer cache and the rate limits: redis://HOST:6379/0."
    )

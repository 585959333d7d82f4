"""Who may use the server, and how people sign in."""

from pydantic import BaseModel


class AccessSettings(BaseModel):
    pass

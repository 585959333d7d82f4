"""Acting in the tenant that the settings name."""

import inspect
from functools import partial
from typing import TypeVar

from knowledge_navigator.domain.principal import OWNER, Principal

T = TypeVar("T")


def in_tenant(facet: T, owner: Principal) -> T:
    """Make `owner` the default of each method whose `principal` defaults to the default tenant's owner.

    Done here once, it cannot be forgotten in a method, which would then act in another tenant.
    """
    if owner != OWNER:
        for name, method in inspect.getmembers(type(facet), inspect.isfunction):
            if (method.__kwdefaults__ or {}).get("principal") is OWNER:
                setattr(facet, name, partial(method, facet, principal=owner))
    return facet

"""Who may come in, and as what: tenants, people, keys, sessions, quotas and the audit log."""

"""Policy, injection and personal data."""

"""The keyword index and the vector segments. Both are derived from the catalog and can be rebuilt."""

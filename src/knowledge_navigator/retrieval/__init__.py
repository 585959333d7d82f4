"""Fusion, hops and reranking."""

"""The quoting writer: it selects the sentences, rows or steps that answer, and cannot invent."""

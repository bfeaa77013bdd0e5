"""File input and output: text decoding, tables, downloads and atomic writes."""

"""Reading and storing facts and concept vectors, and linking concepts to text."""

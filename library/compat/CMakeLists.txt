# hipSPARSELt's entry points, on the public API alone.

# The tests of lacuna::io and lacuna-convert.

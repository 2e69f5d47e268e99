# The tests of lacuna::hipsparselt.

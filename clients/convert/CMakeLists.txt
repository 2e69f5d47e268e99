# lacuna-convert.

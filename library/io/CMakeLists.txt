# lacuna::io: matrix and tensor files.

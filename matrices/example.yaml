# A size file to copy and change: lacuna-bench matrices/example.yaml --verify --peers
# Each row is D = A * B, where A is the sparse M x K operand and B is K x N. docs/size-files.md lists every key.
version: 1
sets:
  # Only the sizes are required. The defaults are f16, 2:4, row-major, no transposition and no padding.
  simple:
    - {M: 256, N: 128, K: 512}

  # A linear layer whose activations and results are stored token by token.
  # Lists multiply: this row is 3 x 2 cases.
  linear:
    - {M: 768, K: 768, N: [1, 8, 64], type: [f16, bf16], transA: T, order: col}

  # Any size will do; rows may be padded, and a batch repeats the product on separate operands.
  awkward:
    - {M: 33, N: 17, K: 129, ldb: 24, ldd: 20}
    - {M: 64, N: 64, K: 64, batch: 4, type: i8, out_type: i32, transB: T}

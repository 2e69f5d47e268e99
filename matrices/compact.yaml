# Quantised 2:4, bitmaps and experts, on the layers of a language model: lacuna-bench compact.yaml --set int4 --peers
# M counts a layer's outputs, K its inputs and N the tokens, and the operands lie as in PyTorch. The dense products that
# are timed beside these take the same weights in bf16.
version: 1
defaults: {type: bf16, order: col, transA: T}
sets:
  # 2:4 in int4, with groups of 128.
  int4_1to16:
    - {M: 14336, K: 4096, codes: i4, N: &few [1, 4, 16]}
    - {M: 4096, K: 14336, codes: i4, N: *few}
    - {M: 6144, K: 4096, codes: i4, N: *few}
  int4_64:
    - {M: 14336, K: 4096, codes: i4, N: 64}
    - {M: 4096, K: 14336, codes: i4, N: 64}
    - {M: 6144, K: 4096, codes: i4, N: 64}
  int4_2048:
    - {M: 14336, K: 4096, codes: i4, N: 2048}
    - {M: 4096, K: 14336, codes: i4, N: 2048}
    - {M: 6144, K: 4096, codes: i4, N: 2048}

  # 2:4 in 8 bits, with a scale for each row.
  int8_1to16:
    - {M: 14336, K: 4096, codes: i8, N: *few}
    - {M: 4096, K: 14336, codes: i8, N: *few}
    - {M: 6144, K: 4096, codes: i8, N: *few}
  fp8_1to16:
    - {M: 14336, K: 4096, codes: e4m3, N: *few}
    - {M: 4096, K: 14336, codes: e4m3, N: *few}
    - {M: 6144, K: 4096, codes: e4m3, N: *few}

  # Bitmaps in 16 bits, 50% and 70% sparse.
  bitmap_50_1to16:
    - {M: 14336, K: 4096, format: bitmap, sparsity: 0.5, N: *few}
    - {M: 4096, K: 14336, format: bitmap, sparsity: 0.5, N: *few}
    - {M: 6144, K: 4096, format: bitmap, sparsity: 0.5, N: *few}
  bitmap_70_1to16:
    - {M: 14336, K: 4096, format: bitmap, sparsity: 0.7, N: *few}
    - {M: 4096, K: 14336, format: bitmap, sparsity: 0.7, N: *few}
    - {M: 6144, K: 4096, format: bitmap, sparsity: 0.7, N: *few}
  bitmap_50_2048:
    - {M: 14336, K: 4096, format: bitmap, sparsity: 0.5, N: 2048}
    - {M: 4096, K: 14336, format: bitmap, sparsity: 0.5, N: 2048}
    - {M: 6144, K: 4096, format: bitmap, sparsity: 0.5, N: 2048}

  # Bitmaps in 8 bits, 50% sparse.
  bitmap8_50_1to16:
    - {M: 14336, K: 4096, format: bitmap, sparsity: 0.5, codes: [i8, e4m3], N: *few}
    - {M: 4096, K: 14336, format: bitmap, sparsity: 0.5, codes: [i8, e4m3], N: *few}
    - {M: 6144, K: 4096, format: bitmap, sparsity: 0.5, codes: [i8, e4m3], N: *few}

  # 2:4 experts in bf16, which share 64 tokens unevenly.
  experts_8:
    - {M: 14336, K: 4096, experts: 8, N: 64}
  experts_64:
    - {M: 1408, K: 2048, experts: 64, N: 64}

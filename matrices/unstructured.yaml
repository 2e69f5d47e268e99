# Pruned weights with random patterns. Add --optimize to let the library choose their route.
version: 1
sets:
  blocked_layer:
    - {M: 3072, N: 6144, K: 1024, format: blocked-ell, block: [16, 32, 64], sparsity: [0.5, 0.75, 0.875], order: [row, col]}
  blocked_square:
    - {M: 4096, N: 4096, K: 4096, format: blocked-ell, block: [16, 32, 64], sparsity: [0.5, 0.75, 0.875], order: [row, col]}
  decode:
    - {M: 14336, N: 8, K: 4096, format: csr, sparsity: [0.7, 0.9]}

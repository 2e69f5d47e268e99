# One decoding step through the feed-forward layers of a language model of width 4096, for 1 to 16 tokens.
# Reading A is nearly all of the work, so judge these by GB/s.
version: 1
sets:
  decode_up:
    - {M: 14336, K: 4096, transB: T, N: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]}
  decode_down:
    - {M: 4096, K: 14336, transB: T, N: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]}

# The linear layers of four language models, for 1 to 2,048 tokens: lacuna-bench llm.yaml --set llama3_8b --peers
# The sizes follow each model's config.json. M counts a layer's outputs, K its inputs and N the tokens. The operands lie
# as in PyTorch. Layers of one shape share a row, and the output head is left out, since it is not pruned.
version: 1
defaults: {type: bf16, order: col, transA: T}
sets:
  # 32 blocks, with 32 heads of 128, and 8 for keys and values.
  llama3_8b:
    - {name: q_proj+o_proj, M: 4096, K: 4096, count: 64, N: &tokens [1, 4, 16, 64, 256, 1024, 2048]}
    - {name: k_proj+v_proj, M: 1024, K: 4096, count: 64, N: *tokens}
    - {name: gate_proj+up_proj, M: 14336, K: 4096, count: 64, N: *tokens}
    - {name: down_proj, M: 4096, K: 14336, count: 32, N: *tokens}

  # 80 blocks, with 64 heads of 128, and 8 for keys and values.
  llama3_70b:
    - {name: q_proj+o_proj, M: 8192, K: 8192, count: 160, N: *tokens}
    - {name: k_proj+v_proj, M: 1024, K: 8192, count: 160, N: *tokens}
    - {name: gate_proj+up_proj, M: 28672, K: 8192, count: 160, N: *tokens}
    - {name: down_proj, M: 8192, K: 28672, count: 80, N: *tokens}

  # Its blocks have the shapes of Llama 3 8B's.
  mistral_7b:
    - {name: q_proj+o_proj, M: 4096, K: 4096, count: 64, N: *tokens}
    - {name: k_proj+v_proj, M: 1024, K: 4096, count: 64, N: *tokens}
    - {name: gate_proj+up_proj, M: 14336, K: 4096, count: 64, N: *tokens}
    - {name: down_proj, M: 4096, K: 14336, count: 32, N: *tokens}

  # 24 blocks, with 14 heads of 64, and 2 for keys and values.
  qwen2.5_0.5b:
    - {name: q_proj, M: 896, K: 896, count: 24, bias: true, N: *tokens}
    - {name: k_proj+v_proj, M: 128, K: 896, count: 48, bias: true, N: *tokens}
    - {name: o_proj, M: 896, K: 896, count: 24, N: *tokens}
    - {name: gate_proj+up_proj, M: 4864, K: 896, count: 48, N: *tokens}
    - {name: down_proj, M: 896, K: 4864, count: 24, N: *tokens}

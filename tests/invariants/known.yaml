# Each check that fails with hfpatch, and why it has no patch. Any other failure is red, and so is any harm.
#   checks, subjects   names, with * for any text
#   says               a pattern that the verdict has
#   releases           of the run's package. Optional

- reason: A sampler that draws from the global generator needs the same seed on every rank. It has no generator that could be shared.
  checks: [own sampler without a seed]
  subjects: [ranks]
  says: samples are missing
- reason: Trainer takes a stream without a length for one long epoch, and no checkpoint says how long a pass is. It stops with a warning.
  checks: [Trainer resumed in a later pass]
  subjects: [streams]
  says: "weights: off by"
- reason: The model reads an offloaded weight outside the module that holds it, where no hook brings it in. It raises.
  checks: [on-gpu-cpu-disk, adapter-offloaded]
  subjects: [
    blip, chinese_clip, clipseg, deepseek_v4, dinov2, esm, flava, gptsan-japanese, groupvit,
    hy_v4, ibert, inkling2*, jetmoe, mobilebert, moss_transcribe_diarize_audio,
    owlv2, owlvit, pp_formulanet, prophetnet, qwen2_audio_encoder, recurrent_gemma, sew-d, siglip*, speecht5, unispeech,
    voxtral_encoder, wav2vec2, wavlm, whisper, xlm-prophetnet,
  ]
  says: ^raises.*meta
- reason: The model combines tensors of two modules that the map has put apart, in a way that no hook sees. It raises.
  checks: [on-gpus, on-gpu-cpu-disk]
  subjects: [clip, dpt, groupvit, mbart, mlcd, mvp, prophetnet, qianfan_ocr_vision, qwen2_audio_encoder, unispeech-sat, wav2vec2, whisper]
  says: Expected all tensors to be on the same device
- reason: A single parameter of a module with children is mapped to the disk, and no hook holds it. Saving raises.
  checks: [saved-offloaded]
  subjects: ["*"]
  says: "'NoneType' object is not subscriptable.*load_offloaded_parameter|Cannot copy out of meta tensor.*_tobytes"
- reason: A masked language model's bias has two names. With both on the disk, the model cannot be saved or loaded back.
  checks: [saved-offloaded]
  subjects: [bert, roberta]
  says: ^raises.*\.bias
  releases: <5
- reason: peft renames the targets of this mixture of experts as it loads an adapter, and then finds no weights for them. It warns, and hfpatch refuses it on an offloaded base.
  checks: [adapter, adapter-offloaded]
  subjects: [laguna, mistral_large4*, unlimited_ocr]
  says: "loaded: off by|the adapter has no weights"
- reason: The model reads its layers' weights directly, so an adapter counts only once it is merged.
  checks: [adapter]
  subjects: [wavlm]
  says: "merged: off by"
- reason: The table of positions is made anew as trainable. It is read without a gradient, so it never changes.
  checks: [stays-frozen]
  subjects: [marian]
  says: embed_positions
- reason: The simulator has no kernel for an operation that only CUDA has.
  checks: [on-gpus, on-gpu-cpu-disk]
  subjects: [kolibri1]
  says: Could not run
- reason: In the one release that first had a stream's state, a formatted stream counts a whole table as read. It does so inline, where no patch reaches.
  checks: ["resumed * as tensors"]
  subjects: [streams]
  says: lost
  releases: ==2.20.*
- reason: A tie that the constructor makes is lost when the model is built empty, and its head stays random with any device map.
  checks: [on-gpus, on-gpu-cpu-disk, adapter-offloaded]
  subjects: [fsmt]
  says: off by
  releases: <5
- reason: The table of positions is not in the checkpoint, and is not made when the model is built empty. It raises.
  checks: [on-gpus, on-gpu-cpu-disk, adapter-offloaded, saved-offloaded]
  subjects: [marian]
  says: weight is on the meta device
  releases: <5
- reason: What the newest release saved loads with other outputs. The cause has not been looked for.
  checks: [saved-by-newest]
  subjects: [fsmt, luke, pop2piano]
  says: "^silent: outputs"
- reason: The model keeps a kernel from its first batch in evaluation mode, which the check uses in place of no dropout.
  checks: [accumulated]
  subjects: [mega]
  says: backward through the graph a second time
- reason: This peft refuses to merge into GPT-2.
  checks: [adapter, adapter-offloaded]
  subjects: [gpt2]
  says: not supported for merging
  releases: <4.31
- reason: The checkpoint leaves out a tied head, which is then not found on the disk. It raises.
  checks: [on-gpu-cpu-disk, adapter-offloaded, saved-offloaded]
  subjects: [whisper]
  says: "KeyError: 'proj_out.weight'"
  releases: <4.35

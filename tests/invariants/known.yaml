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
  subjects: [blip, gptsan-japanese, idefics3_vision, prophetnet, sew-d, smolvlm_vision, wavlm, xlm-prophetnet]
  says: ^raises.*meta
- reason: The model combines tensors of two modules that the map has put apart, in a way that no hook sees. It raises.
  checks: [on-gpus, on-gpu-cpu-disk]
  subjects: [
    blenderbot, idefics3_vision, m2m_100, mbart, mvp, nllb-moe, paligemma, pegasus, pegasus_x, plbart, pp_formulanet,
    prophetnet, siglip*, smolvlm_vision, speecht5, t5gemma, whisper, xlm-prophetnet,
  ]
  says: Expected all tensors to be on the same device|indices should be either on cpu
- reason: peft renames the targets of this mixture of experts as it loads an adapter, and then finds no weights for them. It warns, and hfpatch refuses it on an offloaded base.
  checks: [adapter, adapter-offloaded]
  subjects: [laguna, mistral_large4*, unlimited_ocr]
  says: "loaded: off by|the adapter has no weights"
- reason: The table of positions is made anew as trainable. It is read without a gradient, so it never changes.
  checks: [stays-frozen]
  subjects: [marian, pegasus, roformer]
  says: embed_positions
- reason: The table of positions is made anew as trainable.
  checks: [stays-frozen]
  subjects: [fsmt]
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
  subjects: [clipseg, fsmt, groupvit, luke, pop2piano, recurrent_gemma, smolvlm_vision, speecht5]
  says: "^silent: outputs"
- reason: What the newest release saved loads with no weight missing, but this architecture computes something else there. Aya Vision, for one, now scales its logits.
  checks: [saved-by-newest]
  subjects: [aya_vision, dinov2_with_registers, doge, idefics3_vision, mistral4, olmo3, paligemma, switch_transformers]
  says: "^silent: outputs"
- reason: The newest release saves this architecture under names that the release does not know. Those weights stay random, with the library's own warning.
  checks: [saved-by-newest]
  subjects: [aria, deepseek_v4]
  says: "^silent: outputs"
  releases: ">=5.6"
- reason: The peft of its day passes an argument that this transformers has dropped, for any mixture of experts. It raises.
  checks: [adapter, adapter-offloaded]
  subjects: ["*"]
  says: WeightConverter.__init__\(\) got an unexpected keyword argument 'distributed_operation'
  releases: ==5.12.*
- reason: The simulator cannot move a tensor inside torch's vmap.
  checks: [on-gpus, on-gpu-cpu-disk]
  subjects: [falcon, longformer, mra, t5gemma2, visual_bert]
  says: autograd.Function with functorch transforms
- reason: The accumulated gradient is not that of the large batch. The cause has not been looked for.
  checks: [accumulated]
  subjects: [moshi, switch_transformers]
  says: "^silent: gradient"
- reason: The check has no labels for this head, which takes sound and gives tokens.
  checks: [accumulated]
  subjects: [wav2vec2]
  says: object is not subscriptable
- reason: The release cannot load the tiny model at all, even in memory. It raises.
  checks: ["*"]
  subjects: [apertus, qwen3_vl_moe_text, speecht5]
  says: ^raises.*(Cannot copy out of meta|data_ptr to be aligned|SpeechT5SinusoidalPosit|Trying to set a tensor of shape)
  releases: "<5.1"
- reason: The offloaded table of positions has another shape than the model's, so there are no values to save. It raises, without hfpatch too.
  checks: [saved-offloaded]
  subjects: [speecht5]
  says: was resized while it was offloaded
  releases: <5
- reason: The tiny model has an empty tensor, which cannot be mapped from the disk. It raises.
  checks: [on-gpu-cpu-disk, adapter-offloaded, saved-offloaded]
  subjects: [mobilebert]
  says: cannot mmap an empty file
- reason: The release takes this offloaded model's weights for shared ones, and refuses to save it.
  checks: [saved-offloaded]
  subjects: [moonshine, openai-gpt, xlm]
  says: contained shared tensors
  releases: <5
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

# The one place where a range is written. docs/architecture.md describes the fields.

oldest:
  accelerate: 0.12.0
  transformers: 4.25.0
  torch: 1.13.0
  peft: 0.0.1
  bitsandbytes: 0.35.0
  huggingface-hub: 0.10.0

patches:
  - id: prepare-keeps-dispatched-model
    area: prepare
    kind: crash
    module: accelerate
    summary: prepare() moves a model that a device map has placed, also inside a wrapper.
    remedy: Leaves the dispatched parts in place, and moves only what no device map covers.
    affects:
      - accelerate: "<0.18.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1172
    errors:
      - Cannot copy out of meta tensor
      - Expected all tensors to be on the same device
    frames:
      - accelerator.py:prepare_model
      - hooks.py:new_forward

  - id: prepare-moves-unmapped-modules
    area: prepare
    kind: crash
    module: accelerate
    summary: prepare() leaves a wrapper's own head on the CPU when the model inside has a device map.
    remedy: Moves the modules that no device map covers from the CPU to the accelerator's device.
    affects:
      - accelerate: ">=0.18.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1172
    errors:
      - Expected all tensors to be on the same device
    frames:
      - linear.py:forward

  - id: prepare-wraps-once
    area: prepare
    kind: wrong-result
    module: accelerate
    summary: prepare() wraps a prepared optimizer, scheduler or data loader again, and shards the data twice.
    remedy: Returns the prepared object itself, registered once.
    affects:
      - accelerate: "<0.20.2"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1555
      - https://github.com/huggingface/accelerate/pull/1560
    errors:
      - "'BatchSamplerShard' object has no attribute 'sampler'"

  - id: prepare-registers-model-once
    area: prepare
    kind: wrong-result
    module: accelerate
    summary: A model that is prepared twice is saved twice in each checkpoint, and wrapped in DDP twice.
    remedy: Registers the model once, and adds no second DDP or autocast wrapper.
    affects:
      - accelerate: "<1.14.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/3977

  - id: prepare-passes-other-objects
    area: prepare
    kind: crash
    module: accelerate
    summary: prepare() fails on None, a number, a list or a dict among its arguments.
    remedy: Hands such objects back untouched.
    affects:
      - accelerate: ">=0.20.1,<0.21.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1578
    errors:
      - object has no attribute '_is_accelerate_prepared'

  - id: free-memory-resets-step
    area: memory
    kind: wrong-result
    module: accelerate
    summary: free_memory() keeps the accumulation counter, so the run after a retry updates on the wrong batches.
    remedy: Resets the counter.
    affects:
      - accelerate: "<0.20.1"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1555

  - id: free-memory-takes-objects
    area: memory
    kind: crash
    module: accelerate
    summary: free_memory() and clear() refuse the objects to release.
    remedy: Accepts them, and returns one None for each.
    affects:
      - accelerate: "<0.30.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2716
    errors:
      - free_memory() takes 1 positional argument
      - clear() takes 1 positional argument

  - id: trainer-keeps-split-model
    area: trainer
    kind: crash
    module: transformers.trainer
    summary: Trainer moves a model that is split over several GPUs onto one.
    remedy: Leaves it in place, and treats it as model-parallel.
    affects:
      - transformers: "<4.28.0"
    upstream:
      - https://github.com/huggingface/transformers/pull/22532
    errors:
      - Expected all tensors to be on the same device
    frames:
      - trainer.py:train hooks.py:new_forward

  - id: trainer-keeps-model-on-its-gpu
    area: trainer
    kind: crash
    module: transformers.trainer
    summary: Trainer moves a model that lies wholly on another GPU, away from its hooks.
    remedy: Leaves it in place, and treats it as model-parallel.
    affects:
      # From accelerate 0.21.0 a one-device map gets no hooks: the move is harmless, and staying would crash.
      - transformers: "<4.30.0"
        accelerate: "<0.21.0"
    upstream:
      - https://github.com/huggingface/transformers/pull/23792
    errors:
      - Expected all tensors to be on the same device
    frames:
      - trainer.py:train hooks.py:new_forward

  - id: trainer-sends-inputs-to-model
    area: trainer
    kind: crash
    module: transformers.trainer
    summary: Trainer leaves a model on GPU 1, but sends its inputs to GPU 0.
    remedy: Trains, evaluates and predicts on the GPU that holds the model.
    affects:
      - transformers: ">=4.30.0"
        accelerate: ">=0.21.0,<0.22.0"
    upstream:
      - https://github.com/huggingface/transformers/pull/23792
    errors:
      - Expected all tensors to be on the same device
    frames:
      - trainer.py:training_step sparse.py:forward
      - trainer.py:prediction_step sparse.py:forward

  - id: trainer-accepts-cpu-device-map
    area: trainer
    kind: crash
    module: transformers.trainer
    summary: Trainer() fails on a device map that names only the CPU and the disk.
    remedy: Accepts it, as a model that is not model-parallel.
    affects:
      - transformers: ">=4.30.0,<4.32.0"
    upstream:
      - https://github.com/huggingface/transformers/pull/25239
    errors:
      - list index out of range
    frames:
      - trainer.py:__init__

  - id: trainer-full-eval-keeps-placement
    area: trainer
    kind: crash
    module: transformers.trainer
    summary: With fp16_full_eval or bf16_full_eval, train() moves a model-parallel model onto one GPU.
    remedy: Leaves it in place.
    affects:
      - transformers: "<4.45.0"
    upstream:
      - https://github.com/huggingface/transformers/pull/11322
    errors:
      - Expected all tensors to be on the same device
    frames:
      - trainer.py:train hooks.py:new_forward

  - id: trainer-keeps-offloaded-model
    area: trainer
    kind: crash
    module: transformers.trainer
    summary: Trainer moves a model that is partly offloaded to the CPU or the disk.
    remedy: Leaves it in place, and keeps it out of DataParallel.
    affects:
      - transformers: "<4.57.0"
    upstream:
      - https://github.com/huggingface/transformers/pull/41032
    errors:
      - Cannot copy out of meta tensor
      - You can't move a model that has some modules offloaded to cpu or disk
    frames:
      - trainer.py:_move_model_to_device

  - id: module-sizes-are-exact
    area: big_models
    kind: wrong-result
    module: accelerate
    summary: The sizes behind a device map count an empty model's tied weights twice, and bool or integer buffers too low.
    remedy: Counts the bytes that the loaded model will take, without touching the model.
    affects:
      - accelerate: "*"
    upstream:
      - https://github.com/huggingface/transformers/pull/42264
      - https://github.com/huggingface/accelerate/pull/2411

  - id: device-map-keeps-ties-together
    area: big_models
    kind: wrong-result
    module: accelerate
    summary: infer_auto_device_map() puts tied weights on different devices, or fails on them.
    remedy: Plans with the ties that the loaded model will have, and plans again if a group is still split.
    affects:
      - accelerate: "*"
    upstream:
      - https://github.com/huggingface/transformers/pull/42264
      - https://github.com/huggingface/accelerate/pull/1241
      - https://github.com/huggingface/accelerate/pull/2324
    errors:
      - list index out of range
    frames:
      - modeling.py:infer_auto_device_map

  - id: set-tensor-takes-dtype
    area: big_models
    kind: crash
    module: accelerate
    summary: set_module_tensor_to_device() has no dtype argument.
    remedy: Adds it. Integer and bool tensors keep their own dtype.
    affects:
      - accelerate: "<0.16.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/920
    errors:
      - set_module_tensor_to_device() got an unexpected keyword argument 'dtype'

  - id: keep-checkpoint-dtype
    area: big_models
    kind: opt-in
    module: accelerate
    summary: A bfloat16 or float16 weight is cast to the empty model's float32, which doubles its memory.
    remedy: >-
      Without dtype=, a floating-point value keeps its own dtype, in direct calls of set_module_tensor_to_device()
      and in load_checkpoint_in_model() with a device map.
    affects:
      - accelerate: ">=0.16.0"
    upstream:
      - https://github.com/bigscience-workshop/petals/pull/310
      - https://github.com/huggingface/accelerate/pull/920

  - id: trainer-calls-old-overrides
    area: trainer
    kind: crash
    module: transformers.trainer
    summary: Trainer passes new arguments to a subclass's compute_loss(), training_step(), log() or _get_train_sampler().
    remedy: Calls such methods in the old way, and scales their loss as transformers 4.45 does.
    affects:
      - transformers: ">=4.46.0"
    errors:
      - compute_loss() got an unexpected keyword argument 'num_items_in_batch'
      - training_step() takes 3 positional arguments but 4 were given
      - log() takes 2 positional arguments but 3 were given
      - _get_train_sampler() takes 1 positional argument but 2 were given
      - _save_checkpoint() takes 3 positional arguments but 4 were given

  - id: accelerator-takes-loader-options
    area: mismatches
    kind: crash
    module: accelerate
    summary: Trainer() passes dispatch_batches and its like to Accelerator(), which no longer takes them.
    remedy: Moves them into a DataLoaderConfiguration, also where your own code passes them.
    affects:
      - transformers: ">=4.32.0,<4.40.0"
        accelerate: ">=1.0.0"
    errors:
      - __init__() got an unexpected keyword argument 'dispatch_batches'

  - id: accelerator-takes-seedable-sampler
    area: mismatches
    kind: crash
    module: accelerate
    summary: Trainer() passes use_seedable_sampler to an Accelerator() that does not know it yet.
    remedy: Accepts it, and shuffles by the seed and the epoch as later releases do.
    affects:
      - transformers: ">=4.38.0"
        accelerate: "<0.26.0"
    errors:
      - __init__() got an unexpected keyword argument 'use_seedable_sampler'

  - id: trainer-imports-on-old-accelerate
    area: mismatches
    kind: crash
    module: accelerate
    consumer: transformers.trainer
    summary: Importing Trainer fails, since accelerate has no is_mlu_available.
    remedy: Adds it.
    affects:
      - transformers: ">=4.43.0,<4.45.0"
        accelerate: "<0.29.0"
    errors:
      - cannot import name 'is_mlu_available' from 'accelerate.utils'

  - id: peft-imports-on-old-accelerate
    area: mismatches
    kind: crash
    module: accelerate
    consumer: peft
    summary: Importing peft, and so Trainer, fails on a helper that accelerate lacks.
    remedy: Adds the helpers.
    affects:
      - accelerate: "<0.32.0"
        peft: ">=0.15.0"
      - accelerate: "<0.21.0"
        peft: ">=0.5.0"
    errors:
      - cannot import name 'clear_device_cache' from 'accelerate.utils.memory'
      - cannot import name 'is_npu_available' from 'accelerate.utils'

  - id: peft-imports-on-other-transformers
    area: mismatches
    kind: crash
    module: transformers
    consumer: peft
    summary: Importing peft, and so Trainer, fails on a class that transformers lacks.
    remedy: Adds the names. LoRA uses none of them; what does, such as some prefix tuning, is told the release it needs.
    affects:
      - transformers: "<4.43.0"
        peft: ">=0.14.0"
      - transformers: "<4.44.0"
        peft: ">=0.16.0,<0.18.0"
      - transformers: ">=5.0.0"
        peft: ">=0.16.0,<0.18.0"
      - transformers: "<4.52.0"
        peft: ">=0.18.0,<0.18.1"
    errors:
      - cannot import name 'Cache' from 'transformers'
      - cannot import name 'EncoderDecoderCache' from 'transformers'
      - cannot import name 'HybridCache' from 'transformers'
      - No module named 'transformers.modeling_layers'

  - id: peft-imports-on-old-hub
    area: mismatches
    kind: crash
    module: transformers
    consumer: peft
    summary: Importing peft, and so Trainer, fails on huggingface_hub.errors.
    remedy: Makes the one error that peft takes from there importable.
    affects:
      - peft: ">=0.13.0,<0.14.0"
        huggingface-hub: "<0.23.0"
    errors:
      - No module named 'huggingface_hub.errors'
      - cannot import name 'HFValidationError' from 'huggingface_hub.errors'

  - id: trainer-resumes-peft-adapter
    area: mismatches
    kind: crash
    module: transformers.trainer
    summary: Trainer cannot resume a peft model from the checkpoint that it wrote.
    remedy: Loads the adapter, as transformers 4.31 does.
    affects:
      - transformers: ">=4.30.0,<4.31.0"
        peft: "*"
    errors:
      - Can't find a valid checkpoint at
    frames:
      - trainer.py:_load_from_checkpoint

  - id: optimizer-modes-are-optional
    area: mismatches
    kind: crash
    module: accelerate
    summary: A prepared optimizer has train() and eval(), which fail for most optimizers. Trainer calls them from 4.45.
    remedy: Passes them on only to an optimizer that has them.
    affects:
      - accelerate: ">=0.30.0,<0.34.0"
    errors:
      - object has no attribute 'train'
      - object has no attribute 'eval'
    frames:
      - optimizer.py:train
      - optimizer.py:eval

  - id: unwrap-takes-keep-torch-compile
    area: mismatches
    kind: crash
    module: accelerate
    summary: Trainer passes keep_torch_compile to an unwrap_model() that does not know it yet.
    remedy: Accepts and honours it.
    affects:
      - transformers: ">=4.52.0"
        accelerate: "<1.3.0"
    errors:
      - unwrap_model() got an unexpected keyword argument 'keep_torch_compile'

  - id: parallelism-config-is-optional
    area: mismatches
    kind: crash
    module: transformers.training_args
    summary: HfArgumentParser and Trainer fail on ParallelismConfig, which accelerate does not have yet.
    remedy: Adds the name, and an Accelerator.parallelism_config that is None.
    affects:
      - transformers: ">=4.56.0,<4.57.0"
        accelerate: "<1.10.1"
    errors:
      - Type resolution failed for <class 'transformers.training_args.TrainingArguments'>
      - "'Accelerator' object has no attribute 'parallelism_config'"

  - id: models-work-without-tensor-parallel
    area: mismatches
    kind: crash
    module: transformers.modeling_utils
    summary: On a torch that is too old for tensor parallelism, no model can be saved, and some cannot be built or loaded.
    remedy: Skips the checks for tensor parallelism there, as later releases do.
    affects:
      - transformers: ">=4.52.0,<4.52.2"
        torch: "<2.5.0"
      - transformers: ">=4.52.3,<4.53.0"
        torch: "<2.5.0"
    errors:
      - argument of type 'NoneType' is not iterable
      - cannot import name 'DTensor' from 'torch.distributed.tensor'
      - module 'torch' has no attribute 'get_default_device'
    frames:
      - modeling_utils.py:post_init
      - modeling_utils.py:save_pretrained
      - modeling_utils.py:from_pretrained

  - id: quantized-model-is-dispatched
    area: mismatches
    kind: crash
    module: accelerate
    summary: Loading a 4-bit or 8-bit model onto one device fails, since accelerate calls a .to() that transformers refuses.
    remedy: Gives the model hooks in place of that call, as accelerate 1.1 does.
    affects:
      - accelerate: ">=1.2.0"
        transformers: "<4.45.0"
        bitsandbytes: ">=0.43.2"
      - accelerate: ">=1.2.0"
        transformers: ">=4.38.0,<5.0.0"
        bitsandbytes: "<0.43.2"
      - accelerate: ">=1.13.0"
        transformers: "<5.0.0"
        bitsandbytes: ">=0.48.0"
    errors:
      - "`.to` is not supported for `4-bit` or `8-bit`"
      - "`.to` is not supported for `8-bit`"
      - Calling `to()` is not supported for `4-bit`
    frames:
      - big_modeling.py:dispatch_model

  - id: trainer-resumes-on-new-torch
    area: mismatches
    kind: crash
    module: transformers.trainer
    summary: Trainer cannot resume from its own checkpoint, since torch's restricted loader refuses numpy's random state.
    remedy: Allows the few types of that state for that one load.
    affects:
      - transformers: "<4.47.0"
        torch: ">=2.6.0"
      - transformers: ">=4.51.0,<4.52.0"
        torch: ">=2.4.0,<2.6.0"
    errors:
      - Weights only load failed
    frames:
      - trainer.py:_load_rng_state

  - id: load-state-restores-random-state
    area: mismatches
    kind: wrong-result
    module: accelerate
    summary: load_state() restores no random state, since torch's restricted loader refuses numpy's.
    remedy: Allows the few types of that state during that call.
    affects:
      - accelerate: "<1.1.0"
        torch: ">=2.6.0"
    errors:
      - Weights only load failed
      - "KeyError: 'step'"
    frames:
      - accelerator.py:load_state

advisories:
  - id: resume-needs-safe-torch
    area: mismatches
    kind: advisory
    module: transformers.trainer
    summary: This Trainer will refuse to resume on this torch, whose torch.load has a known vulnerability.
    remedy: The refusal is deliberate, so hfpatch leaves it. Training and saving work.
    pin: torch>=2.6.0
    affects:
      - transformers: ">=4.52.0"
        torch: "<2.6.0"
    errors:
      - we now require users to upgrade torch to at least v2.6

  - id: resume-needs-allow-list
    area: mismatches
    kind: advisory
    module: transformers.trainer
    summary: This Trainer cannot resume on this torch, whose restricted loader refuses numpy's random state.
    remedy: That loader has no allow-list before torch 2.4, and hfpatch never falls back to the unrestricted one.
    pin: transformers==4.50.3
    affects:
      - transformers: ">=4.51.0,<4.52.0"
        torch: "<2.4.0"
    errors:
      - Weights only load failed
    frames:
      - trainer.py:_load_rng_state

  - id: transformers-needs-newer-torch
    area: mismatches
    kind: advisory
    module: transformers
    summary: This transformers cannot be imported on this torch, which is older than the one that it declares.
    remedy: It declares torch 2.2, and refuses to resume before 2.6. A stand-in for a part of torch would not be sound.
    pin: torch>=2.6.0
    affects:
      - transformers: ">=4.56.0"
        torch: "<2.2.0"
    errors:
      - module 'torch.utils._pytree' has no attribute 'register_pytree_node'
    frames:
      - generic.py:<module>

  - id: models-need-tensor-parallel-torch
    area: mismatches
    kind: advisory
    module: transformers
    summary: No model of this transformers can be imported on this torch.
    remedy: The module fails while it runs, before any patch can reach it.
    pin: transformers==4.52.4
    affects:
      - transformers: ">=4.52.2,<4.52.3"
        torch: "<2.5.0"
    errors:
      - name 'Replicate' is not defined

  - id: accelerate-needs-newer-torch
    area: mismatches
    kind: advisory
    module: accelerate
    summary: This accelerate cannot be imported on this torch, and so no model of transformers can.
    remedy: The package fails while it runs, before any patch can reach it.
    pin: accelerate==1.10.1
    affects:
      - accelerate: ">=1.10.0,<1.10.1"
        torch: "<2.2.0"
    errors:
      - No module named 'torch.distributed.device_mesh'
    frames:
      - parallelism_config.py:<module>

  - id: accelerate-needs-newer-hub
    area: mismatches
    kind: advisory
    module: accelerate
    summary: This accelerate cannot be imported beside this huggingface_hub.
    remedy: >-
      With a stand-in for the missing function, save_model() would fail at the end of the run.
      huggingface_hub 0.21.0 cures it too, but the tokenizers of transformers 4.34 forbid that.
    pin: accelerate==0.31.0
    affects:
      - accelerate: ">=0.32.0"
        huggingface-hub: "<0.21.0"
    errors:
      - cannot import name 'split_torch_state_dict_into_shards' from 'huggingface_hub'

  - id: scheduler-unsaved-after-free-memory
    area: memory
    kind: advisory
    module: accelerate
    summary: A prepared scheduler that is prepared again after free_memory() is missing from later checkpoints.
    remedy: >-
      No release fixes it, and saving it would make earlier checkpoints unloadable.
      Pass the plain scheduler, scheduler.scheduler, to prepare().
    affects:
      - accelerate: "*"

# What nox builds. Unpinned packages come from the day of the newest pin; "latest" is today's release.
stacks:
  oldest:
    python: "3.8"
    torch: 1.13.1
    pins: {accelerate: 0.12.0, transformers: 4.25.1, peft: 0.2.0, wrapt: 1.15.0, packaging: "20.9", PyYAML: "5.1"}
  mezo: {python: "3.9", torch: 2.0.0, pins: {accelerate: 0.17.1, transformers: 4.28.1, peft: 0.3.0}}
  minigpt4: {python: "3.9", torch: 2.0.0, pins: {accelerate: 0.20.3, transformers: 4.30.0, peft: 0.3.0}}
  qlora: {python: "3.10", torch: 2.0.0, pins: {accelerate: 0.21.0, transformers: 4.31.0, peft: 0.4.0}}
  zephyr: {python: "3.10", torch: 2.1.2, pins: {accelerate: 0.23.0, transformers: 4.35.0, peft: 0.6.1}}
  llava:
    python: "3.10"
    torch: 2.1.2
    pins: {accelerate: 0.21.0, transformers: 4.37.2, peft: 0.7.1}
    unpinned: [peft] # by the project, so the grid takes today's
  llava-next: {python: "3.10", torch: 2.1.2, pins: {accelerate: 0.29.3, transformers: 4.40.0, peft: 0.4.0}}
  simpo: {python: "3.10", torch: 2.1.2, pins: {accelerate: 0.29.2, transformers: 4.44.2, peft: 0.7.1}}
  openvla: {python: "3.10", torch: 2.1.2, pins: {accelerate: latest, transformers: 4.40.1, peft: 0.11.1}}
  internvl: {python: "3.9", torch: 2.7.1, pins: {accelerate: 0.34.2, transformers: 4.37.2, peft: 0.10.0}}
  qwen: {python: "3.10", torch: 2.10.0, pins: {accelerate: latest, transformers: 4.37.2, peft: 0.7.1}}
  newest: {python: "3.13", torch: 2.14.1, pins: {accelerate: latest, transformers: latest, peft: latest}}

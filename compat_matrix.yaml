# The one place where a range is written. docs/matrix.md describes the fields.

oldest:
  accelerate: 0.12.0
  transformers: 4.25.0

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

advisories:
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
  llava: {python: "3.10", torch: 2.1.2, pins: {accelerate: 0.21.0, transformers: 4.37.2, peft: 0.7.1}}
  llava-next: {python: "3.10", torch: 2.1.2, pins: {accelerate: 0.29.3, transformers: 4.40.0, peft: 0.4.0}}
  simpo: {python: "3.10", torch: 2.1.2, pins: {accelerate: 0.29.2, transformers: 4.44.2, peft: 0.7.1}}
  openvla: {python: "3.10", torch: 2.1.2, pins: {accelerate: latest, transformers: 4.40.1, peft: 0.11.1}}
  internvl: {python: "3.9", torch: 2.7.1, pins: {accelerate: 0.34.2, transformers: 4.37.2, peft: 0.10.0}}
  qwen: {python: "3.10", torch: 2.10.0, pins: {accelerate: latest, transformers: 4.37.2, peft: 0.7.1}}
  newest: {python: "3.13", torch: 2.14.1, pins: {accelerate: latest, transformers: latest, peft: latest}}

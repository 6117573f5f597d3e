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

  - id: accumulation-survives-evaluation
    area: accumulation
    kind: wrong-result
    module: accelerate
    summary: After an evaluation, or any other loader's end, accumulate() lets the optimizer step on every batch.
    remedy: Gives the outer loop its own state back when the inner one ends.
    affects:
      - accelerate: "<0.20.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1483

  - id: accumulation-survives-second-epoch
    area: accumulation
    kind: wrong-result
    module: accelerate
    summary: >-
      From a loader's second epoch on, the optimizer steps on every batch and every gathered batch is cut short.
    remedy: Clears the loader's end mark when an epoch begins.
    affects:
      - accelerate: ">=0.20.0,<0.21.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1562
      - https://github.com/huggingface/accelerate/pull/1609

  - id: sync-each-batch-accumulates
    area: accumulation
    kind: wrong-result
    module: accelerate
    summary: sync_each_batch makes the optimizer step on every batch.
    remedy: Reduces the gradients on every batch, and steps at the end of the window.
    affects:
      - accelerate: ">=0.28.0,<0.31.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2790

  - id: scheduler-waits-for-accumulation
    area: accumulation
    kind: opt-in
    module: accelerate
    summary: >-
      A scheduler steps on every batch and not on every update, so with accumulation its schedule runs too fast.
    remedy: >-
      Steps it only with the optimizer, and has prepare() recognise torch 2's schedulers. Leave it off if your script
      already stretches the schedule by the accumulation steps.
    affects:
      - accelerate: "<0.16.0"
      - accelerate: ">=0.16.0,<0.17.0"
        torch: ">=2.0.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/999
      - https://github.com/huggingface/accelerate/pull/1140

  - id: zero-grad-sets-none
    area: accumulation
    kind: opt-in
    module: accelerate
    summary: A prepared optimizer's zero_grad() leaves zeros, so weights that a step does not use still decay.
    remedy: Sets the gradients to None unless the call says otherwise, as torch 2 does.
    affects:
      - accelerate: "<0.28.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2472

  - id: ranks-share-one-shuffle
    area: data
    kind: opt-in
    module: accelerate
    summary: Ranks whose random states differ shuffle differently, so an epoch doubles some samples and misses others.
    remedy: >-
      Every rank takes the first one's order, by a broadcast in each epoch. All ranks must then iterate together.
    affects:
      - accelerate: ">=0.24.0,<0.30.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2694

  - id: shuffle-follows-seed
    area: data
    kind: opt-in
    module: accelerate
    summary: On several ranks a shuffled loader has the same order whatever the seed.
    remedy: Seeds its generator from torch's, when the loader is prepared.
    affects:
      - accelerate: ">=0.14.0,<0.25.0"
      - accelerate: ">=0.30.0,<1.6.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/3459

  - id: set-epoch-reaches-sampler
    area: data
    kind: wrong-result
    module: accelerate
    summary: On several ranks a sampler is never told the epoch, so every epoch has the same order.
    remedy: Passes the loader's epoch on, unless your own code sets the sampler's.
    affects:
      - accelerate: ">=0.24.0,<1.7.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2117
      - https://github.com/huggingface/accelerate/pull/3556

  - id: skip-batches-keeps-epoch
    area: data
    kind: wrong-result
    module: accelerate
    summary: skip_first_batches() goes back to epoch 0, so a resumed epoch has the first one's order.
    remedy: Carries the loader's epoch over.
    affects:
      - accelerate: ">=0.24.0,<1.15.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/4071
      - https://github.com/huggingface/accelerate/pull/3025
    errors:
      - "'SkipBatchSampler' object has no attribute 'sampler'"

  - id: resume-keeps-data-order
    area: data
    kind: wrong-result
    module: transformers.trainer
    summary: A Trainer that resumes inside an epoch shuffles it anew, so it repeats some samples and misses others.
    remedy: Saves the random state that the epoch was shuffled with, and shuffles with it again.
    affects:
      # accelerate's seedable sampler needs no random state. 0.25.0 always uses it; later, Trainer asks for it.
      - transformers: ">=4.31.0,<4.38.0"
        accelerate: "<0.25.0"
      - transformers: ">=4.31.0,<4.38.0"
        accelerate: ">=0.26.0"

  - id: empty-dataloader-yields-nothing
    area: data
    kind: crash
    module: accelerate
    summary: An empty prepared loader yields None, and then raises.
    remedy: Yields nothing.
    affects:
      - accelerate: "<1.9.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/3659
    errors:
      - "local variable 'current_batch'"
      - "object has no attribute '_iterate_samples_seen'"
    frames:
      - data_loader.py:__iter__

  - id: abandoned-dataloader-is-freed
    area: data
    kind: wrong-result
    module: accelerate
    summary: A loop that is left early keeps its loader and dataset in memory for good.
    remedy: Holds such a loader only weakly.
    affects:
      - accelerate: ">=0.17.0,<1.4.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/3391

  - id: split-between-processes-is-exact
    area: data
    kind: wrong-result
    module: accelerate
    summary: split_between_processes() doubles items, loses some of a dict's, or pads wrongly.
    remedy: Splits evenly wherever the release's own split would be wrong.
    affects:
      - accelerate: ">=0.20.0,<1.16.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1742
      - https://github.com/huggingface/accelerate/pull/2781
      - https://github.com/huggingface/accelerate/pull/3526
      - https://github.com/huggingface/accelerate/pull/4052
    errors:
      - can only concatenate tuple (not "list") to tuple
    frames:
      - state.py:split_between_processes

  - id: gather-metrics-respects-drop-last
    area: metrics
    kind: wrong-result
    module: accelerate
    summary: With drop_last, gather_for_metrics() throws away real samples of the last batch.
    remedy: Keeps the whole batch, since nothing was padded.
    affects:
      - accelerate: "<0.24.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2048

  - id: gather-metrics-keeps-even-batch
    area: metrics
    kind: wrong-result
    module: accelerate
    summary: gather_for_metrics() throws away the whole last batch of a dataset that divides evenly.
    remedy: Keeps it.
    affects:
      - accelerate: "<0.16.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/982

  - id: gather-metrics-trims-objects
    area: metrics
    kind: wrong-result
    module: accelerate
    summary: gather_for_metrics() counts the padding in a list of Python objects.
    remedy: Drops the padding from a list with one object for each sample.
    affects:
      - accelerate: ">=0.23.0,<0.30.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2710

  - id: skip-batches-keeps-remainder
    area: metrics
    kind: wrong-result
    module: accelerate
    summary: After skip_first_batches(), gather_for_metrics() counts the padding of the last batch.
    remedy: Trims that batch as it would be without skipping.
    affects:
      - accelerate: ">=0.16.0,<1.16.0"

  - id: reduce-keeps-shape
    area: metrics
    kind: opt-in
    module: accelerate
    summary: reduce() collapses a tensor to one number in one process, and before 0.17.0 is wrong on several too.
    remedy: Reduces over the ranks, element by element.
    affects:
      - accelerate: "<0.19.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1268

  - id: load-state-accepts-tied-weights
    area: saved_state
    kind: crash
    module: accelerate
    summary: load_state() refuses the checkpoint that save_state() wrote for a model with tied weights.
    remedy: Takes each missing name from the saved weight that it is tied to.
    affects:
      - accelerate: ">=0.25.0,<0.33.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2875
    errors:
      - Missing key(s) in state_dict
    frames:
      - checkpointing.py:load_accelerator_state

  - id: load-state-accepts-missing-step
    area: saved_state
    kind: crash
    module: accelerate
    summary: load_state() fails on a checkpoint from before 0.32.0.
    remedy: Loads it, with its random states, and leaves the accumulation counter as it is.
    affects:
      - accelerate: ">=0.32.0,<0.34.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2992
    errors:
      - "KeyError: 'step'"
    frames:
      - accelerator.py:load_state

  - id: load-state-restores-step
    area: saved_state
    kind: wrong-result
    module: accelerate
    summary: A checkpoint lacks the place in the accumulation window, so a resumed run updates on other batches.
    remedy: Saves that place beside the random states, and restores it.
    affects:
      - accelerate: "<0.32.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2765

  - id: load-state-finds-relative-dir
    area: saved_state
    kind: crash
    module: accelerate
    summary: load_state() cannot find the newest checkpoint under a relative project_dir.
    remedy: Looks for it under the absolute path.
    affects:
      - accelerate: ">=0.22.0,<0.24.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1989
    errors:
      - /checkpoints/checkpoint_
    frames:
      - accelerator.py:load_state

  - id: total-limit-deletes-oldest
    area: saved_state
    kind: wrong-result
    module: accelerate
    summary: From the tenth checkpoint on, total_limit deletes newer ones and keeps older ones.
    remedy: Deletes those with the lowest numbers.
    affects:
      - accelerate: ">=0.16.0,<0.17.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1165

  - id: prepare-autocasts-hooked-model
    area: wrapping
    kind: crash
    module: accelerate
    summary: With mixed precision, prepare() fails on a model that has hooks, as every dispatched one does.
    remedy: Puts the mixed precision around its forward as it is.
    affects:
      - accelerate: ">=0.20.0,<0.21.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1637
    errors:
      - "'function' object has no attribute '__func__'"
    frames:
      - accelerator.py:prepare_model

  - id: unwrap-restores-forward
    area: wrapping
    kind: crash
    module: accelerate
    summary: A model cannot be called after unwrap_model(keep_fp32_wrapper=False).
    remedy: Gives it back the forward that it had before prepare().
    affects:
      - accelerate: ">=0.20.0,<1.16.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1838
    errors:
      - forward() missing 1 required positional argument
      - forward() takes 2 positional arguments but 3 were given
    frames:
      - module.py:_call_impl

  - id: oom-retry-knows-all-backends
    area: wrapping
    kind: crash
    module: accelerate
    summary: find_executable_batch_size() does not retry when ROCm, XPU, MPS or HPU runs out of memory.
    remedy: Recognises their messages too.
    affects:
      - accelerate: "<1.15.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/3236
      - https://github.com/huggingface/accelerate/pull/3405
    errors:
      - HIP out of memory.
      - XPU out of memory.
      - MPS backend out of memory
    frames:
      - memory.py:decorator

  - id: ties-include-shared-layers
    area: big_models
    kind: wrong-result
    module: accelerate
    summary: find_tied_parameters() misses a layer that is used twice, and two names of one parameter in a module.
    remedy: Adds those ties, in the shape that callers of the release expect.
    affects:
      - accelerate: "<0.34.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2986

  - id: empty-weights-stay-frozen
    area: big_models
    kind: wrong-result
    module: accelerate
    summary: init_empty_weights() makes frozen parameters trainable, and fails on integer ones.
    remedy: Keeps requires_grad=False.
    affects:
      - accelerate: "<0.27.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2376
    errors:
      - Only Tensors of floating point and complex dtype can require gradients
    frames:
      - big_modeling.py:register_empty_parameter

  - id: device-map-places-lone-tensors
    area: big_models
    kind: crash
    module: accelerate
    summary: infer_auto_device_map() fails on a parameter or buffer beside other modules that does not fit.
    remedy: Sends it to the next device.
    affects:
      - accelerate: "<0.28.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1441
      - https://github.com/huggingface/accelerate/pull/2511
    errors:
      - "'Parameter' object has no attribute 'named_children'"
      - "'Tensor' object has no attribute 'named_children'"

  - id: max-memory-takes-any-size
    area: big_models
    kind: crash
    module: accelerate
    summary: max_memory refuses "1.5GiB" or, in later releases, "0GiB".
    remedy: Accepts fractions and zero.
    affects:
      - accelerate: "<0.28.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1799
      - https://github.com/huggingface/accelerate/pull/2507
    errors:
      - "invalid literal for int() with base 10: '1.5'"
      - is not in a valid format. Use an integer for bytes

  - id: disk-offload-loads-buffers
    area: offload
    kind: wrong-result
    module: accelerate
    summary: >-
      load_checkpoint_in_model() does not load the buffers of modules on the disk, such as batch norm statistics.
    remedy: Gives them the checkpoint's values.
    affects:
      - accelerate: "<1.16.0"

  - id: hooked-copy-uses-own-weights
    area: offload
    kind: wrong-result
    module: accelerate
    summary: A deep copy of a dispatched model computes with the original's weights.
    remedy: Binds the copy's forward() to the copy. The original is not touched.
    affects:
      - accelerate: "<0.24.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1971

  - id: remove-hooks-restores-to
    area: offload
    kind: wrong-result
    module: accelerate
    summary: After the hooks are removed, to() and cuda() of a copy still change the original model.
    remedy: Removes dispatch_model()'s guards on those methods together with the hooks.
    affects:
      - accelerate: ">=0.22.0,<0.32.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2843

  - id: ties-follow-loaded-weight
    area: offload
    kind: crash
    module: accelerate
    summary: When a checkpoint holds one name of a tied weight, the other names stay on the meta device.
    remedy: Gives the whole group the loaded tensor.
    affects:
      - accelerate: "<0.25.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1204
      - https://github.com/huggingface/accelerate/pull/2137
    errors:
      - weight is on the meta device, we need a `value` to put in on
    frames:
      - big_modeling.py:load_checkpoint_and_dispatch

  - id: offload-dtype-spares-integers
    area: offload
    kind: wrong-result
    module: accelerate
    summary: With dtype=, integer buffers that pass through the disk become floats, and 2049 becomes 2048.0.
    remedy: Leaves integer and bool tensors their own dtype.
    affects:
      - accelerate: ">=0.21.0,<0.26.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2116

  - id: offload-keeps-unsaved-buffers
    area: offload
    kind: crash
    module: accelerate
    summary: With offload_buffers=True, forward() raises KeyError for a non-persistent buffer, such as a rotary table.
    remedy: Keeps such buffers on the execution device.
    affects:
      - accelerate: "<0.25.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1941
    errors:
      - "KeyError: 'second.table'"
      - rotary_emb.cos_cached'
    frames:
      - hooks.py:pre_forward

  - id: buffer-lookup-changes-nothing
    area: offload
    kind: wrong-result
    module: accelerate
    summary: Looking up non-persistent buffers drops a parent's buffer of the same name from the state dict.
    remedy: Leaves the module as it is.
    affects:
      - accelerate: ">=0.25.0,<1.15.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/4116

  - id: tied-checkpoint-needs-no-map
    area: offload
    kind: crash
    module: accelerate
    summary: load_checkpoint_in_model() fails on tied weights when there is no device map.
    remedy: Skips the check of their devices.
    affects:
      - accelerate: ">=0.20.0,<0.26.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2218
    errors:
      - argument of type 'NoneType' is not iterable
    frames:
      - modeling.py:check_tied_parameters_on_same_device

  - id: checkpoint-skips-unexpected-keys
    area: offload
    kind: crash
    module: accelerate
    summary: With a device map, load_checkpoint_in_model() fails on a key that the model does not have.
    remedy: Skips such keys, and names them in a warning.
    affects:
      - accelerate: "<0.29.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/2588
    errors:
      - does not have a parameter or a buffer named
    frames:
      - modeling.py:load_checkpoint_in_model

  - id: set-tensor-checks-shape
    area: offload
    kind: opt-in
    module: accelerate
    summary: A checkpoint's tensor of the wrong shape replaces the model's own without a word.
    remedy: Raises ValueError. Loaders of quantized weights may rely on the old behaviour.
    affects:
      - accelerate: "<0.22.0"
    upstream:
      - https://github.com/huggingface/accelerate/pull/1731

  - id: gamma-and-beta-are-loaded
    area: loading
    kind: wrong-result
    module: transformers.modeling_utils
    summary: from_pretrained() does not load weights that have gamma or beta in their names.
    remedy: Renames only keys that the model does not have, so early BERT checkpoints still load.
    affects:
      - transformers: "<4.49.0"
    upstream:
      - https://github.com/huggingface/transformers/issues/29554

  - id: failed-load-restores-dtype
    area: loading
    kind: wrong-result
    module: transformers.modeling_utils
    summary: A from_pretrained() or from_config() that fails leaves its dtype as torch's default.
    remedy: Restores the default dtype.
    affects:
      - transformers: "<4.49.0"

  - id: safetensors-need-no-metadata
    area: loading
    kind: crash
    module: transformers.modeling_utils
    summary: from_pretrained() fails on a safetensors file that has no metadata.
    remedy: Reads it as a PyTorch file.
    affects:
      - transformers: "<4.48.0"
    errors:
      - "'NoneType' object has no attribute 'get'"
    frames:
      - modeling_utils.py:from_pretrained

  - id: save-takes-strided-tensors
    area: loading
    kind: crash
    module: transformers.modeling_utils
    summary: Saving as safetensors fails if a weight is not contiguous, and the checkpoint is lost.
    remedy: Writes a contiguous copy. The model is not touched.
    affects:
      - transformers: "<4.45.0"
    errors:
      - You are trying to save a non contiguous tensor

  - id: torch-dtype-takes-names
    area: loading
    kind: crash
    module: transformers.modeling_utils
    summary: from_pretrained() refuses torch_dtype="bfloat16".
    remedy: Looks the name up in torch.
    affects:
      - transformers: "<4.42.0"
    errors:
      - "`torch_dtype` can be either"

  - id: from-pretrained-takes-dtype
    area: loading
    kind: crash
    module: transformers.modeling_utils
    summary: from_pretrained() refuses dtype=, the later name of torch_dtype=.
    remedy: Takes it as torch_dtype=, if neither the model nor its config wants it.
    affects:
      - transformers: "<4.56.0"
    errors:
      - __init__() got an unexpected keyword argument 'dtype'
    frames:
      - modeling_utils.py:from_pretrained

  - id: config-hands-on-dtype
    area: loading
    kind: crash
    module: transformers.configuration_utils
    summary: from_pretrained(dtype=...) fails on a checkpoint whose config.json comes from a later release.
    remedy: Leaves the argument to the model, where from-pretrained-takes-dtype honours it.
    affects:
      - transformers: "<4.56.0"
    errors:
      - Object of type dtype is not JSON serializable
    frames:
      - configuration_utils.py:from_dict

  - id: device-map-takes-one-device
    area: loading
    kind: crash
    module: transformers.modeling_utils
    summary: from_pretrained() refuses device_map="cpu", "cuda:0", 0 or a torch.device.
    remedy: Puts the whole model on that device.
    affects:
      - transformers: "<4.30.0"
    errors:
      - If passing a string for `device_map`, please choose
      - "'torch.device' object has no attribute 'values'"
      - "'int' object has no attribute 'values'"

  - id: accumulation-matches-large-batch
    area: training
    kind: opt-in
    module: transformers.trainer
    summary: "Accumulated gradients are not those of one large batch: short batches weigh too much, or all are added up."
    remedy: Weighs each batch by its tokens, in the gradients and in the logged loss.
    affects:
      - transformers: "<4.48.3"
    upstream:
      - https://github.com/huggingface/transformers/pull/34191
      - https://github.com/huggingface/transformers/pull/35438

  - id: accumulation-uses-every-batch
    area: training
    kind: opt-in
    module: transformers.trainer
    summary: >-
      With accumulation, the batches after an epoch's last whole window are dropped or spill into the next epoch.
    remedy: Ends each epoch with a shorter window, and counts it among the steps.
    affects:
      - transformers: "<4.52.0"
    upstream:
      - https://github.com/huggingface/transformers/pull/37923

  - id: data-seed-sets-order
    area: training
    kind: opt-in
    module: transformers.trainer
    summary: Trainer ignores data_seed.
    remedy: Shuffles each epoch from data_seed, in the order of the fixed releases.
    affects:
      - transformers: ">=4.31.0,<4.46.0"

  - id: batch-size-retry-plans-anew
    area: training
    kind: wrong-result
    module: transformers.trainer
    summary: >-
      After auto_find_batch_size halves the batch, the learning rate reaches 0 early, or ratio intervals are too
      short.
    remedy: Makes the schedule and the intervals again for the longer run.
    affects:
      - transformers: "<4.32.0"

  - id: resume-keeps-found-batch-size
    area: training
    kind: wrong-result
    module: transformers.trainer
    summary: Resumed with auto_find_batch_size, a run whose batch had been halved ends without training.
    remedy: Works out the checkpoint's batch size from its number of steps, and resumes with it.
    affects:
      - transformers: "<4.36.0"

  - id: resume-takes-new-batch-size
    area: training
    kind: wrong-result
    module: transformers.trainer
    summary: A resumed run ignores per_device_train_batch_size, and uses the checkpoint's.
    remedy: Uses the batch size that was asked for, unless auto_find_batch_size is on.
    affects:
      - transformers: ">=4.36.0,<5.2.0"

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

  - id: dispatch-takes-offload-index
    area: mismatches
    kind: crash
    module: accelerate
    summary: from_pretrained() with a device map passes offload_index to a dispatch_model() that does not know it yet.
    remedy: Accepts it. Offloading safetensors to the disk, which that release cannot do, gets a clear error.
    affects:
      - accelerate: "<0.15.0"
        transformers: "*"
    errors:
      - dispatch_model() got an unexpected keyword argument 'offload_index'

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

  - id: second-arguments-break-trainer
    area: training
    kind: advisory
    module: transformers.trainer
    summary: Making TrainingArguments resets accelerate's state, which breaks every Trainer made before.
    remedy: No release fixes it. Make all TrainingArguments before the first Trainer, or make the Trainer again.
    affects:
      - transformers: ">=4.30.0"
    errors:
      - "'AcceleratorState' object has no attribute 'distributed_type'"
      - "`AcceleratorState` object has no attribute `distributed_type`"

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
  # No project's, but the only one from the months in which accumulated gradients were multiplied.
  december-2024: {python: "3.10", torch: 2.1.2, pins: {accelerate: 1.2.1, transformers: 4.47.1, peft: 0.14.0}}
  newest: {python: "3.13", torch: 2.14.1, pins: {accelerate: latest, transformers: latest, peft: latest}}

# Each test of the newest accelerate that fails on an old release with hfpatch, and why.
#   tests   FILE.TEST, with * for any text
#   errors  one of these stands in the failure's message or traceback. Any other failure is red
#   before  it fails only on releases before this one

new feature:
  - tests: [accelerator.test_save*_model*, accelerator.test_get_state_dict_from_offload*]
    errors: ["no attribute 'save_model'"]
    before: 0.21.0
    reason: Accelerator.save_model()
  - tests: [accelerator.test_get_state_dict_from_offload*]
    errors: ["NotInThisRelease: get_state_dict_from_offload"]
    before: 0.31.0
    reason: get_state_dict_from_offload()
  - tests: [modeling_utils.test_get_state_dict_offloaded_model]
    errors: ["NotInThisRelease: get_state_dict_offloaded_model"]
    before: 0.25.0
    reason: get_state_dict_offloaded_model(). The bug behind it is save-model-reads-offloaded-weights
  - tests: [modeling_utils.test_align_module_device*]
    errors: ["NotInThisRelease: align_module_device"]
    reason: align_module_device()
  - tests: [modeling_utils.test_get_module_size_with_ties]
    errors: ["NotInThisRelease: get_module_size_with_ties"]
    reason: a helper that was split off the planner
  - tests: [modeling_utils.test_infer_auto_device_map_with_fallback_allocation*]
    errors: ["unexpected keyword argument 'fallback_allocation'"]
    reason: fallback_allocation
  - tests: [modeling_utils.test_compute_module_total_buffer_size, modeling_utils.test_infer_auto_device_map_with_buffer_check*]
    errors: ["NotInThisRelease: compute_module_total_buffer_size", Warning not triggered]
    before: 0.28.0
    reason: the warning about buffers of offloaded layers
  - tests: [modeling_utils.test_named_tensors, modeling_utils.test_named_module_tensors*, modeling_utils.test_get_non_persistent*]
    errors: ["unexpected keyword argument 'remove_non_persistent'", "NotInThisRelease: get_non_persistent_buffers"]
    before: 0.25.0
    reason: helpers for non-persistent buffers. The bug behind them is offload-keeps-unsaved-buffers
  - tests: [modeling_utils.test_check_device_map_invalid_keys]
    errors: [UserWarning not triggered]
    reason: the warning about entries that name no module
  - tests: [modeling_utils.test_load_checkpoint_in_model_unexpected_keys*]
    errors: [were not used when]
    before: 0.29.0
    reason: strict, and the wording of its warning. The bug behind it is checkpoint-skips-unexpected-keys
  - tests: [big_modeling.test_dispatch_model_force_hooks]
    errors: ["unexpected keyword argument 'force_hooks'"]
    before: 0.23.0
    reason: force_hooks
  - tests: [big_modeling.test_dispatch_model_move_model_warning]
    errors: [no logs of level WARNING]
    before: 0.22.0
    reason: the warning when a dispatched model is moved
  - tests: [big_modeling.test_dispatch_model_tied_weights_memory_with_nested_offload_cpu]
    errors: ["no attribute 'tied_params_map'"]
    before: 0.27.0
    reason: it runs within its memory by dispatch-shares-tied-weights, and then reads upstream's own table
  - tests: [big_modeling.test_allows_*, big_modeling.test_refuses_*]
    errors: ["NotInThisRelease: _refuse_recurrent"]
    reason: sequence parallelism
  - tests: [hooks.test_layerwise_upcasting_inference*]
    errors: ["NotInThisRelease: attach_layerwise_casting_hooks"]
    reason: layerwise casting
  - tests: [accelerator.test_can_unwrap_distributed_compiled_model*, modeling_utils.test_extract_model_from_parallel_partial_compile]
    errors: ["unexpected keyword argument 'keep_torch_compile'"]
    reason: keep_torch_compile, which hfpatch adds only beside a transformers that passes it
  - tests: [accelerator.test_can_pickle_dataloader*]
    errors: ["NotInThisRelease: DataLoaderConfiguration", "unexpected keyword argument 'use_stateful_dataloader'"]
    before: 0.34.0
    reason: DataLoaderConfiguration and stateful loaders
  - tests: [accelerator.test_remap_optimizer_parameters*]
    errors: ["no attribute '_remap_optimizer_parameters'"]
    reason: a helper for TPUs and FSDP
  - tests: [accelerator.test_prepare_model_8bit_cpu_offload*]
    errors: [is_bitsandbytes_multi_backend_available]
    reason: bitsandbytes on other devices than CUDA
  - tests: [accelerator.test_mutable_states]
    errors: ["no attribute 'num_steps'"]
    before: 0.21.0
    reason: a new attribute
  - tests: [accelerator.test_*_state_after_reset]
    errors: [AttributeError not raised, object has no attribute]
    before: 0.29.0
    reason: an explanation in the error after a state has been reset
  - tests: [data_loader.test_batch_sampler_varying_batch_size*]
    errors: [when the batch sampler has no batch size]
    reason: even_batches for batches of varying size, which these releases refuse with an explanation
  - tests: [data_loader.test_set_epoch_in_batch_sampler, data_loader.test_skip_first_batches*]
    errors: ["no attribute 'set_epoch'", "NotInThisRelease: SeedableRandomSampler", "no attribute 'remainder'"]
    before: 0.24.0
    reason: a loader's set_epoch() and remainder, and the seedable sampler
  - tests: [data_loader.test_skip_first_batches_preserves_configuration]
    errors: ["unexpected keyword argument '_drop_last'", "unexpected keyword argument '_non_blocking'"]
    before: 0.30.0
    reason: private arguments of the loaders
  - tests: [state_checkpointing.test_automatic_loading*, state_checkpointing.test_can_resume_training_checkpoints_relative_path*]
    errors: ["missing 1 required positional argument: 'input_dir'"]
    before: 0.22.0
    reason: load_state() without a folder

deliberate change:
  - tests: [memory_utils.test_memory_explicit, memory_utils.test_memory_implicit]
    errors: [assert batch_sizes]
    reason: find_executable_batch_size() now takes off a tenth, where it halved
  - tests: [memory_utils.test_memory_explicit, memory_utils.test_memory_implicit]
    errors: ["RuntimeError: CPU out of memory."]
    reason: it now retries any error with "out of memory." in it. No back end has this text, so it may be a script's own
  - tests: [modeling_utils.test_get_balanced_memory_low_zero]
    errors: ["assert {0: 0, 1: 0, 2: 300} == max_memory"]
    reason: GPU 0 now gets nothing where the last one can hold the model. That is the opt-in low-zero-keeps-gpu-0-free
  - tests: [modeling_utils.test_find_tied_parameters, modeling_utils.test_retie_parameters]
    errors: ["== []", "no attribute 'items'"]
    before: 0.18.0
    reason: tied weights are now a list of groups, where they were a dict of pairs
  - tests: [modeling_utils.test_infer_auto_device_map_with_tied_weights]
    errors: [assert device_map == expected]
    before: 0.18.0
    reason: >-
      the planner was rewritten. device-map-keeps-ties-together joins the three weights within the budgets too, but
      moves fewer of the other layers
  - tests: [modeling_utils.test_convert_file_size]
    errors: [ValueError not raised]
    before: 0.22.0
    reason: a negative size is now refused
  - tests: [modeling_utils.test_set_module_tensor_checks_shape]
    errors: [str(cm.exception)]
    before: 0.33.0
    reason: the wording of an error
  - tests: [big_modeling.test_init_empty_weights]
    errors: [assert register_parameter_func]
    before: 0.22.0
    reason: include_buffers now uses torch's device context, where it replaced methods
  - tests: [data_loader.test_split_batches_validates_dynamic_batch_size]
    errors: ["no attribute 'batch_size'"]
    reason: a call that cannot work now raises ValueError, where it raised AttributeError

# `area` says where the bug lies. None may be left in planning, dispatch or prepare.
bug left:
  - tests: [modeling_utils.test_set_module_tensor_checks_shape]
    errors: [ValueError not raised]
    before: 0.22.0
    area: loading
    reason: set-tensor-checks-shape is opt-in, since loaders of quantized weights rely on the missing check
  - tests: [modeling_utils.test_get_state_dict_offloaded_model]
    errors: [Expected all tensors to be on the same device]
    area: saving
    reason: offloaded-state-dict-is-on-cpu is opt-in, since the values are right and the CPU may have no room
  - tests: [data_loader.test_reproducibility*]
    errors: [vals_1 != vals_3]
    area: data order
    reason: shuffle-follows-seed is opt-in, since it changes the order of runs that work

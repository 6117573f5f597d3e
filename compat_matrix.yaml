# The one place where a library or a range is written. docs/architecture.md describes the fields.
# After a change, `python -m lab docs` writes the index that jobs read.

libraries:
  accelerate: {modules: [accelerate], oldest: 0.12.0, companions: [transformers]}
  transformers: {modules: [transformers], oldest: 4.25.0, companions: [accelerate], sampled_below: "6",
                 bugs_from: 4.20.0}
  peft: {modules: [peft], oldest: 0.0.2, known_from: 0.0.1, companions: [accelerate, transformers]}
  datasets: {modules: [datasets], oldest: 2.7.0, companions: [accelerate, transformers], sampled_below: "6"}
  huggingface-hub: {modules: [huggingface_hub], oldest: 0.10.0, sampled_below: "0.14", leaf: true, silent: true}
  trl: {modules: [trl], known_from: "0.2", companions: [accelerate, transformers], sampled_below: "0.8"}
  diffusers: {modules: [diffusers], known_from: "0.12", sampled_below: "0.14"}
  sentence-transformers: {modules: [sentence_transformers], known_from: "2.0"}
  sentencepiece: {modules: [sentencepiece], known_from: 0.1.97, leaf: true}
  wandb: {modules: [wandb], known_from: "0.13"}
  deepspeed: {modules: [deepspeed], known_from: "0.8", leaf: true}
  # Not patched themselves. Ranges name them, or they decide what a fresh install takes of the others.
  torch: {oldest: 1.13.0, known_from: "1.10", leaf: true}
  bitsandbytes: {oldest: 0.35.0}
  tokenizers: {known_from: "0.11"}
  evaluate: {known_from: "0.3"}
  numpy: {known_from: "1.21", leaf: true}
  pyarrow: {known_from: "8"}
  pandas: {known_from: "1.3"}
  scikit-learn: {known_from: "1.0"}
  opencv-python: {known_from: "4.5.4"}
  opencv-python-headless: {known_from: "4.5.4"}
  protobuf: {known_from: "3.19", leaf: true}
  setuptools: {known_from: "65", leaf: true}
  openai: {known_from: "0.26", leaf: true}
  gradio: {known_from: "3.20"}

patches:
  - {id: accumulation-survives-evaluation, folder: accelerate/accumulation, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.20.0"}]}
  - {id: accumulation-survives-second-epoch, folder: accelerate/accumulation, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.20.0,<0.21.0"}]}
  - {id: sync-each-batch-accumulates, folder: accelerate/accumulation, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.28.0,<0.31.0"}]}
  - {id: scheduler-waits-for-accumulation, folder: accelerate/accumulation, kind: wrong-result, since: 0.2.0, module: accelerate,
     affects: [{accelerate: "<0.16.0"}, {accelerate: ">=0.16.0,<0.17.0", torch: ">=2.0.0"}]}
  - {id: zero-grad-sets-none, folder: accelerate/accumulation, kind: opt-in, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.28.0"}]}

  - {id: load-state-accepts-tied-weights, folder: accelerate/checkpoints, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.25.0,<0.33.0"}]}
  - {id: load-state-accepts-missing-step, folder: accelerate/checkpoints, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.32.0,<0.34.0"}]}
  - {id: load-state-restores-step, folder: accelerate/checkpoints, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.32.0"}]}
  - {id: load-state-finds-relative-dir, folder: accelerate/checkpoints, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.22.0,<0.24.0"}]}
  - {id: scheduler-unsaved-after-free-memory, folder: accelerate/checkpoints, kind: wrong-result, since: 0.2.0, module: accelerate,
     affects: [{accelerate: "*"}]}
  - {id: total-limit-deletes-oldest, folder: accelerate/checkpoints, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.16.0,<0.17.0"}]}
  - {id: load-state-restores-random-state, folder: accelerate/checkpoints, kind: wrong-result, since: 0.1.0, module: accelerate,
     mismatch: true, affects: [{accelerate: "<1.1.0", torch: ">=2.6.0"}]}
  - {id: save-model-reads-offloaded-weights, folder: accelerate/checkpoints, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.21.0,<0.25.0"}]}
  - {id: save-model-writes-safetensors, folder: accelerate/checkpoints, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.21.0,<0.23.0"}]}

  - {id: ranks-share-one-shuffle, folder: accelerate/data_loaders, kind: wrong-result, since: 0.2.0, module: accelerate,
     affects: [{accelerate: ">=0.24.0,<0.30.0"}]}
  - {id: shuffle-follows-seed, folder: accelerate/data_loaders, kind: opt-in, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.14.0,<0.25.0"}, {accelerate: ">=0.30.0,<1.6.0"}]}
  - {id: set-epoch-reaches-sampler, folder: accelerate/data_loaders, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.24.0,<1.7.0"}]}
  - {id: skip-batches-keeps-epoch, folder: accelerate/data_loaders, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.24.0,<1.15.0"}]}
  - {id: epoch-advances-after-skipping, folder: accelerate/data_loaders, kind: wrong-result, since: 0.2.0, module: accelerate,
     affects: [{accelerate: ">=0.24.0"}]}
  - {id: empty-dataloader-yields-nothing, folder: accelerate/data_loaders, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.9.0"}]}
  - {id: abandoned-dataloader-is-freed, folder: accelerate/data_loaders, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.17.0,<1.4.0"}]}
  - {id: split-between-processes-is-exact, folder: accelerate/data_loaders, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.20.0,<1.16.0"}]}
  - {id: accelerator-takes-loader-options, folder: accelerate/data_loaders, kind: crash, since: 0.1.0, module: accelerate,
     mismatch: true, affects: [{transformers: ">=4.32.0,<4.40.0", accelerate: ">=1.0.0"}],
     stops: Trainer cannot be created}
  - {id: accelerator-takes-seedable-sampler, folder: accelerate/data_loaders, kind: crash, since: 0.1.0, module: accelerate,
     mismatch: true, affects: [{transformers: ">=4.38.0", accelerate: "<0.26.0"}],
     stops: Trainer cannot be created}
  - {id: set-epoch-reaches-batch-sampler, folder: accelerate/data_loaders, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.24.0,<1.2.0"}]}
  - {id: total-batch-size-is-known, folder: accelerate/data_loaders, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.16.0"}]}
  - {id: dispatched-batch-may-hold-text, folder: accelerate/data_loaders, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.13.0"}]}
  - {id: empty-stream-yields-nothing, folder: accelerate/data_loaders, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "*"}]}
  - {id: skip-batches-keeps-settings, folder: accelerate/data_loaders, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.22.0,<1.16.0"}]}
  - {id: batch-sampler-needs-no-sampler, folder: accelerate/data_loaders, kind: crash, since: 0.2.0,
     module: accelerate, affects: [{accelerate: ">=0.13.0,<0.24.1"}]}
  - {id: shuffling-works-on-old-torch, folder: accelerate/data_loaders, kind: crash, since: 0.2.0,
     module: accelerate, consumer: accelerate, mismatch: true,
     affects: [{accelerate: ">=1.5.0,<1.5.2", torch: "<2.3.0"}]}
  - {id: stream-is-prepared-for-ranks, folder: datasets/streams, kind: crash, since: 0.2.0,
     module: datasets, mismatch: true,
     affects: [{accelerate: ">=1.8.0,<1.8.1", datasets: "*"}]}

  - {id: module-sizes-are-exact, folder: accelerate/device_maps, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "*"}]}
  - {id: device-map-keeps-ties-together, folder: accelerate/device_maps, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "*"}]}
  - {id: set-tensor-takes-dtype, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.16.0"}]}
  - {id: keep-checkpoint-dtype, folder: accelerate/device_maps, kind: opt-in, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.16.0"}]}
  - {id: ties-include-shared-layers, folder: accelerate/device_maps, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.34.0"}]}
  - {id: empty-weights-stay-frozen, folder: accelerate/device_maps, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.27.0"}]}
  - {id: device-map-places-lone-tensors, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.28.0"}]}
  - {id: max-memory-takes-any-size, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.28.0"}]}
  - {id: balancing-takes-any-gpus, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.16.0"}]}
  - {id: balanced-shares-hold-the-model, folder: accelerate/device_maps, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.21.0"}]}
  - {id: low-zero-keeps-gpu-0-free, folder: accelerate/device_maps, kind: opt-in, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.21.0,<1.16.0"}]}
  - {id: no-split-classes-take-a-set, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.14.0"}]}
  - {id: planner-takes-any-budget, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.22.0"}, {accelerate: ">=1.2.0,<1.2.1"}]}
  - {id: planner-fills-gpus-first, folder: accelerate/device_maps, kind: opt-in, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.22.0"}]}
  - {id: device-map-covers-root-buffers, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.14.0"}]}
  - {id: busy-gpu-is-skipped, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.31.0"}]}
  - {id: tied-weights-allow-absent-modules, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.34.0,<1.0.0"}]}
  - {id: float8-has-a-size, folder: accelerate/device_maps, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.16.0", torch: ">=2.1.0"}]}
  - {id: planning-takes-linear-time, folder: accelerate/device_maps, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "*"}]}
  - {id: small-budget-is-explained, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "*"}]}
  - {id: from-pretrained-explains-budget, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: "<4.52.0", accelerate: "*"}, {transformers: ">=4.52.1", accelerate: "*"}]}
  - {id: empty-weights-take-any-buffer, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.20.0"}]}
  - {id: parameters-may-have-attributes, folder: accelerate/device_maps, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.13.0"}]}

  - {id: dispatch-takes-offload-index, folder: accelerate/dispatch, kind: crash, since: 0.1.0, module: accelerate,
     mismatch: true, affects: [{accelerate: "<0.15.0", transformers: "*"}]}
  - {id: quantized-model-is-dispatched, folder: accelerate/dispatch, kind: crash, since: 0.1.0, module: accelerate,
     mismatch: true, affects: [
       {accelerate: ">=1.2.0", transformers: "<4.45.0", bitsandbytes: ">=0.43.2"},
       {accelerate: ">=1.2.0", transformers: ">=4.38.0,<5.0.0", bitsandbytes: "<0.43.2"},
       {accelerate: ">=1.13.0", transformers: "<5.0.0", bitsandbytes: ">=0.48.0"},
     ]}
  - {id: dispatch-shares-tied-weights, folder: accelerate/dispatch, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.27.0"}]}
  - {id: dispatch-needs-no-gpu, folder: accelerate/dispatch, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.14.0"}]}
  - {id: dispatch-places-root-weights, folder: accelerate/dispatch, kind: opt-in, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.17.0"}]}
  - {id: given-device-map-is-not-balanced, folder: accelerate/dispatch, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.20.0"}]}
  - {id: load-and-dispatch-needs-no-map, folder: accelerate/dispatch, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.19.0"}]}

  - {id: free-memory-resets-step, folder: accelerate/memory, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.20.1"}]}
  - {id: free-memory-takes-objects, folder: accelerate/memory, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.30.0"}]}
  - {id: oom-retry-knows-all-backends, folder: accelerate/memory, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.15.0"}]}
  - {id: free-memory-releases-deepspeed, folder: accelerate/memory, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.30.0"}]}

  - {id: gather-metrics-respects-drop-last, folder: accelerate/metrics, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.24.0"}]}
  - {id: gather-metrics-keeps-even-batch, folder: accelerate/metrics, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.16.0"}]}
  - {id: gather-metrics-trims-objects, folder: accelerate/metrics, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.23.0,<0.30.0"}]}
  - {id: skip-batches-keeps-remainder, folder: accelerate/metrics, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.16.0,<1.16.0"}]}
  - {id: reduce-spans-ranks, folder: accelerate/metrics, kind: wrong-result, since: 0.2.0, module: accelerate,
     affects: [{accelerate: "<0.17.0"}]}
  - {id: reduce-keeps-shape, folder: accelerate/metrics, kind: opt-in, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.19.0"}]}

  - {id: disk-offload-loads-buffers, folder: accelerate/offload, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.16.0"}]}
  - {id: hooked-copy-uses-own-weights, folder: accelerate/offload, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.24.0"}]}
  - {id: remove-hooks-restores-to, folder: accelerate/offload, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.22.0,<0.32.0"}]}
  - {id: ties-follow-loaded-weight, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.25.0"}]}
  - {id: offload-dtype-spares-integers, folder: accelerate/offload, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.21.0,<0.26.0"}]}
  - {id: offload-keeps-unsaved-buffers, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.25.0"}]}
  - {id: buffer-lookup-changes-nothing, folder: accelerate/offload, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.25.0,<1.15.0"}]}
  - {id: tied-checkpoint-needs-no-map, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.20.0,<0.26.0"}]}
  - {id: checkpoint-skips-unexpected-keys, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.29.0"}]}
  - {id: set-tensor-checks-shape, folder: accelerate/offload, kind: opt-in, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.22.0"}]}
  - {id: whole-model-goes-to-disk, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.16.0"}]}
  - {id: tied-weights-go-to-disk, folder: accelerate/offload, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.27.0,<1.15.0"}]}
  - {id: offload-loads-root-weights, folder: accelerate/offload, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.14.0"}]}
  - {id: offload-reads-safetensors, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.15.0"}]}
  - {id: offload-takes-float8, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.15.0", torch: ">=2.1.0"}]}
  - {id: offload-takes-gpu-weights, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.16.0"}]}
  - {id: offload-state-dict-takes-bfloat16, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.15.0"}]}
  - {id: offloaded-weights-take-dtype, folder: accelerate/offload, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.16.0,<0.21.0"}]}
  - {id: checkpoint-folder-needs-no-index, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.22.0"}]}
  - {id: safetensors-load-where-mapped, folder: accelerate/offload, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.17.0,<0.20.1"}]}
  - {id: gpu-checkpoint-loads-without-gpu, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.21.0"}]}
  - {id: aligning-skips-offloaded-children, folder: accelerate/offload, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=1.1.0,<1.1.1"}]}
  - {id: offloaded-state-dict-is-on-cpu, folder: accelerate/offload, kind: opt-in, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.25.0,<1.1.1"}]}
  - {id: lone-weight-leaves-the-disk, folder: accelerate/offload, kind: crash, since: 0.2.0,
     module: accelerate, affects: [{accelerate: "*"}]}

  - {id: prepare-keeps-dispatched-model, folder: accelerate/prepare, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.18.0"}]}
  - {id: prepare-moves-unmapped-modules, folder: accelerate/prepare, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.18.0"}]}
  - {id: optimizer-refuses-offloaded-weights, folder: accelerate/prepare, kind: wrong-result, since: 0.2.0, module: accelerate,
     affects: [{accelerate: "*"}]}
  - {id: prepare-wraps-once, folder: accelerate/prepare, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.20.2"}]}
  - {id: prepare-registers-model-once, folder: accelerate/prepare, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.14.0"}]}
  - {id: prepare-passes-other-objects, folder: accelerate/prepare, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.20.1,<0.21.0"}]}
  - {id: prepare-autocasts-hooked-model, folder: accelerate/prepare, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.20.0,<0.21.0"}]}
  - {id: unwrap-restores-forward, folder: accelerate/prepare, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.20.0,<1.16.0"}]}
  - {id: optimizer-modes-are-optional, folder: accelerate/prepare, kind: crash, since: 0.1.0, module: accelerate,
     mismatch: true, affects: [{accelerate: ">=0.30.0,<0.34.0"}],
     stops: Trainer cannot train, stops_beside: [{transformers: ">=4.45.0"}]}
  - {id: unwrap-takes-keep-torch-compile, folder: accelerate/prepare, kind: crash, since: 0.1.0, module: accelerate,
     mismatch: true, affects: [{transformers: ">=4.52.0", accelerate: "<1.3.0"}],
     stops: Trainer cannot train}
  - {id: prepare-takes-quantized-model, folder: accelerate/prepare, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.13.0"}]}
  - {id: prepare-takes-frozen-model, folder: accelerate/prepare, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.14.0"}]}
  - {id: prepared-model-can-be-copied, folder: accelerate/prepare, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.20.0"}]}
  - {id: evaluated-model-syncs-ranks, folder: accelerate/prepare, kind: wrong-result, since: 0.2.0,
     module: accelerate, affects: [{accelerate: ">=1.14.0"}]}

  - {id: preloaded-modules-may-be-nested, folder: accelerate/hooks, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<1.2.0"}]}
  - {id: skip-keys-reach-submodules, folder: accelerate/hooks, kind: wrong-result, since: 0.2.0, module: accelerate,
     affects: [{accelerate: ">=0.20.0,<1.0.0"}]}
  - {id: unhooked-graph-can-be-edited, folder: accelerate/hooks, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.27.0"}]}
  - {id: sequential-hooks-can-be-removed, folder: accelerate/hooks, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: "<0.23.0"}]}
  - {id: offloaded-module-may-call-itself, folder: accelerate/hooks, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.27.0,<0.28.0"}]}
  - {id: previous-model-leaves-first, folder: accelerate/hooks, kind: wrong-result, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.17.0,<0.19.0"}]}

  - {id: datasets-load-from-local-cache, folder: datasets/loading, kind: crash, since: 0.1.0, module: datasets,
     affects: [{datasets: "<2.14.6", fsspec: ">=2023.10.0"}],
     stops: load_dataset() fails}
  - {id: datasets-finds-files-on-new-fsspec, folder: datasets/loading, kind: crash, since: 0.1.0, module: datasets, mismatch: true,
     affects: [{datasets: "<2.14.5", fsspec: ">=2023.12.0"}],
     stops: load_dataset() finds no files}
  - {id: features-take-later-list, folder: datasets/loading, kind: crash, since: 0.2.0,
     module: datasets, affects: [{datasets: "<4.0.0"}]}
  - {id: datasets-imports-on-new-pyarrow, folder: datasets/imports, kind: crash, since: 0.1.0, module: datasets, consumer: datasets,
     mismatch: true, affects: [{datasets: "<2.14.7", pyarrow: ">=21.0.0"}],
     stops: datasets and Trainer cannot be imported}
  - {id: datasets-arrays-work-on-new-pyarrow, folder: datasets/formatting, kind: crash, since: 0.1.0, module: datasets, mismatch: true,
     affects: [{datasets: "<3.5.1", pyarrow: ">=20.0.0"}]}
  - {id: datasets-concatenates-on-new-pyarrow, folder: datasets/formatting, kind: crash, since: 0.2.0, module: datasets, mismatch: true,
     affects: [{datasets: "<2.15.0", pyarrow: ">=27.0.0"}]}
  - {id: datasets-formats-on-numpy-2, folder: datasets/formatting, kind: crash, since: 0.1.0, module: datasets, mismatch: true,
     affects: [{datasets: "<2.21.0", numpy: ">=2.0.0"}]}
  - {id: columns-keep-their-values, folder: datasets/formatting, kind: wrong-result, since: 0.2.0,
     module: datasets, affects: [{datasets: ">=2.17.0,<2.17.1"}]}

  - {id: accelerate-needs-no-pkg-resources, folder: accelerate/imports, kind: crash, since: 0.1.0, module: accelerate,
     consumer: accelerate, mismatch: true, affects: [
       &old-accelerate-on-new-setuptools {accelerate: ">=0.16.0,<0.21.0", setuptools: ">=82.0.0"},
       &old-accelerate-without-setuptools {accelerate: ">=0.16.0,<0.21.0", setuptools: absent},
     ],
     stops: accelerate and Trainer cannot be imported}
  - {id: accelerate-needs-newer-hub, folder: accelerate/imports, kind: crash, since: 0.1.0, module: accelerate, consumer: accelerate,
     mismatch: true, affects: [{huggingface-hub: "<0.21.0", accelerate: ">=0.32.0"}],
     stops: accelerate and Trainer cannot be imported}
  - {id: hub-keeps-private-errors, folder: huggingface_hub/imports, kind: crash, since: 0.1.0, module: huggingface_hub.utils,
     mismatch: true, affects: [{huggingface-hub: ">=0.25.0"}],
     stops: cannot import the Hub's exceptions, uses: huggingface_hub.utils._errors}
  - {id: hub-keeps-cached-download, folder: huggingface_hub/imports, kind: opt-in, since: 0.1.0, module: huggingface_hub,
     mismatch: true, affects: [{huggingface-hub: ">=0.26.0"}],
     stops: cannot import cached_download, uses: huggingface_hub.cached_download}
  - {id: diffusers-imports-on-new-hub, folder: diffusers/imports, kind: crash, since: 0.1.0, module: diffusers, consumer: diffusers,
     mismatch: true, affects: [{diffusers: "<0.29.0", huggingface-hub: ">=0.26.0"}],
     stops: diffusers cannot be imported}
  - {id: sentence-transformers-takes-new-hub, folder: sentence_transformers/imports, kind: crash, since: 0.1.0,
     module: sentence_transformers, consumer: sentence_transformers, mismatch: true,
     affects: [{sentence-transformers: "<2.3.0", huggingface-hub: ">=0.26.0"}],
     stops: sentence_transformers cannot be imported}
  - {id: wandb-imports-on-numpy-2, folder: wandb/imports, kind: crash, since: 0.1.0, module: wandb, consumer: wandb, mismatch: true,
     affects: [{wandb: "<0.17.2", numpy: ">=2.0.0"}],
     stops: wandb cannot be imported}
  - {id: wandb-needs-no-pkg-resources, folder: wandb/imports, kind: crash, since: 0.1.0, module: wandb, consumer: wandb,
     mismatch: true, affects: [&old-wandb-on-new-setuptools {wandb: "<0.16.4", setuptools: ">=82.0.0"}],
     stops: wandb cannot be imported}
  - {id: tokenizers-convert-on-new-protobuf, folder: transformers/imports, kind: crash, since: 0.1.0, module: transformers,
     mismatch: true, affects: [{transformers: "<4.31.0", protobuf: ">=4.21.0"}],
     stops: sentencepiece tokenizers cannot be converted}
  - {id: sentencepiece-takes-any-protobuf, folder: sentencepiece/imports, kind: crash, since: 0.1.0, module: sentencepiece,
     mismatch: true, affects: [
       {sentencepiece: "<0.2.0", protobuf: ">=4.21.0"},
       {sentencepiece: ">=0.2.0", protobuf: "<3.20.0"},
       {sentencepiece: ">=0.2.3", protobuf: "<7.36.1"},
     ],
     stops: sentencepiece tokenizers cannot be converted, stops_beside: [{transformers: ">=4.45.0"}]}
  - {id: trl-imports-on-new-neighbours, folder: trl/imports, kind: crash, since: 0.1.0, module: trl, consumer: trl, mismatch: true,
     affects: [{trl: "<0.8.0", transformers: ">=4.39.0"}, {trl: ">=0.4.2,<0.7.2", peft: ">=0.10.0"}],
     stops: trl cannot be imported}
  - {id: deepspeed-imports-on-new-torch, folder: deepspeed/imports, kind: crash, since: 0.1.0, module: deepspeed, consumer: deepspeed,
     mismatch: true, affects: [{deepspeed: "<0.14.4", torch: ">=2.4.0"}],
     stops: deepspeed cannot be imported}

  - {id: peft-imports-on-old-accelerate, folder: peft/imports, kind: crash, since: 0.1.0, module: peft,
     consumer: peft, mismatch: true, affects: [
       {accelerate: "<0.32.0", peft: ">=0.15.0"},
       {accelerate: "<0.21.0", peft: ">=0.5.0"},
     ],
     stops: peft and Trainer cannot be imported}
  - {id: peft-imports-on-other-transformers, folder: peft/imports, kind: crash, since: 0.1.0, module: peft,
     consumer: peft, mismatch: true, affects: [
       {transformers: "<4.43.0", peft: ">=0.14.0"},
       {transformers: "<4.44.0", peft: ">=0.16.0,<0.18.0"},
       {transformers: ">=5.0.0", peft: ">=0.16.0,<0.18.0"},
       {transformers: "<4.52.0", peft: ">=0.18.0,<0.18.1"},
     ],
     stops: peft and Trainer cannot be imported}
  - {id: peft-imports-on-old-hub, folder: peft/imports, kind: crash, since: 0.1.0, module: peft,
     consumer: peft, mismatch: true, affects: [{peft: ">=0.13.0,<0.14.0", huggingface-hub: "<0.23.0"}],
     stops: peft and Trainer cannot be imported}

  - {id: trainer-imports-on-old-accelerate, folder: transformers/imports, kind: crash, since: 0.1.0, module: transformers,
     consumer: transformers.trainer, mismatch: true, affects: [
       {transformers: ">=4.43.0,<4.45.0", accelerate: "<0.29.0"},
     ],
     stops: Trainer cannot be imported}
  - {id: from-pretrained-needs-no-accelerate, folder: transformers/imports, kind: crash, since: 0.1.0,
     module: transformers.modeling_utils, mismatch: true,
     affects: [{transformers: ">=4.51.0,<4.51.1", accelerate: absent}],
     stops: no model can be loaded}
  - {id: parallelism-config-is-optional, folder: transformers/imports, kind: crash, since: 0.1.0, module: transformers.training_args,
     mismatch: true, affects: [{transformers: ">=4.56.0,<4.57.0", accelerate: "<1.10.1"}],
     stops: Trainer's arguments cannot be parsed}
  - {id: models-work-without-tensor-parallel, folder: transformers/imports, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     mismatch: true, affects: [
       {transformers: ">=4.52.0,<4.52.2", torch: "<2.5.0"},
       {transformers: ">=4.52.3,<4.53.0", torch: "<2.5.0"},
     ],
     stops: models cannot be loaded or saved}

  - {id: gamma-and-beta-are-loaded, folder: transformers/loading, kind: wrong-result, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: "<4.49.0"}]}
  - {id: failed-load-restores-dtype, folder: transformers/loading, kind: wrong-result, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: "<4.49.0"}]}
  - {id: safetensors-need-no-metadata, folder: transformers/loading, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: "<4.48.0"}]}
  - {id: save-takes-strided-tensors, folder: transformers/loading, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: "<4.45.0"}]}
  - {id: torch-dtype-takes-names, folder: transformers/loading, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: "<4.42.0"}]}
  - {id: from-pretrained-takes-dtype, folder: transformers/loading, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: "<4.56.0"}]}
  - {id: config-hands-on-dtype, folder: transformers/loading, kind: crash, since: 0.1.0, module: transformers.configuration_utils,
     affects: [{transformers: "<4.56.0"}]}
  - {id: device-map-takes-one-device, folder: transformers/loading, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: "<4.30.0"}]}
  - {id: vlm-subclass-gets-its-weights, folder: transformers/loading, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.52.0,<4.53.1"}, {transformers: ">=5.13.0"}]}
  - {id: load-adapter-finds-any-backbone, folder: transformers/loading, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, mismatch: true,
     affects: [{transformers: ">=5.0.0,<5.6.0", peft: "*"}]}
  - {id: frozen-weights-stay-frozen, folder: transformers/loading, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.43.0,<4.48.0"}, {transformers: ">=5.0.0"}]}
  - {id: masked-head-keeps-its-bias, folder: transformers/loading, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: "<4.41.0", accelerate: "*"}]}
  - {id: loaded-weights-keep-their-rows, folder: transformers/loading, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=5.0.0"}]}
  - {id: tied-weights-keep-loaded-values, folder: transformers/loading, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.43.0,<4.51.0", torch: ">=2.1.0"}]}

  - {id: trainer-keeps-split-model, folder: transformers/placement, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: "<4.28.0"}]}
  - {id: trainer-keeps-model-on-its-gpu, folder: transformers/placement, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: "<4.30.0", accelerate: "<0.21.0"}]}
  - {id: trainer-sends-inputs-to-model, folder: transformers/placement, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: ">=4.30.0", accelerate: ">=0.21.0"}]}
  - {id: trainer-accepts-cpu-device-map, folder: transformers/placement, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: ">=4.30.0,<4.32.0"}]}
  - {id: trainer-full-eval-keeps-placement, folder: transformers/placement, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: "<4.45.0"}]}
  - {id: trainer-keeps-offloaded-model, folder: transformers/placement, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: "<4.57.0"}]}
  - {id: trainer-refuses-offloaded-weights, folder: transformers/placement, kind: wrong-result, since: 0.2.0,
     module: transformers.trainer, affects: [{transformers: "*", accelerate: "*"}]}
  - {id: full-eval-keeps-device-map, folder: transformers/placement, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: "*"}]}
  - {id: search-frees-last-model, folder: transformers/placement, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: "*"}]}
  - {id: data-parallel-takes-token-count, folder: transformers/placement, kind: wrong-result, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: ">=4.46.0,<4.57.0"}]}
  - {id: resume-loads-optimizer-on-cpu, folder: transformers/placement, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: "<4.28.0"}]}

  - {id: split-model-aligns-devices, folder: transformers/device_maps, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: "*", accelerate: "*"}]}
  - {id: device-map-auto-takes-any-model, folder: transformers/device_maps, kind: crash, since: 0.1.0,
     module: transformers.modeling_utils, affects: [{transformers: "<4.50.0"}]}
  - {id: offloaded-weights-are-saved, folder: transformers/device_maps, kind: wrong-result, since: 0.1.0,
     module: transformers.modeling_utils, affects: [{transformers: "<4.42.0"}]}
  - {id: offloaded-save-keeps-shared-layers, folder: transformers/device_maps, kind: wrong-result, since: 0.1.0,
     module: transformers.modeling_utils, affects: [
       {transformers: ">=4.42.0,<4.52.0", accelerate: ">=0.31.0"},
       {transformers: ">=4.52.1,<5.0.0", accelerate: ">=0.31.0"},
     ]}
  - {id: offload-state-dict-loads, folder: transformers/device_maps, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [
       {transformers: ">=4.38.0,<4.39.0", accelerate: "*"},
       {transformers: ">=4.57.0,<4.57.1", accelerate: "*"},
     ]}
  - {id: disk-offload-takes-base-model, folder: transformers/device_maps, kind: crash, since: 0.1.0,
     module: transformers.modeling_utils, affects: [{transformers: "<4.36.0", accelerate: ">=0.15.0"}]}
  - {id: device-map-is-ignored, folder: transformers/device_maps, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.52.0,<4.52.1", accelerate: "*"}]}
  - {id: from-pretrained-loads-disk-buffers, folder: transformers/device_maps, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, affects: [
       {transformers: "<4.52.0", accelerate: "*"},
       {transformers: ">=4.52.1,<5.0.0", accelerate: "*"},
     ]}
  - {id: resize-embeddings-keeps-hooks, folder: transformers/device_maps, kind: crash, since: 0.1.0,
     module: transformers.modeling_utils, affects: [{transformers: "<4.32.0", accelerate: "*"}]}
  - {id: offloaded-save-takes-converted-names, folder: transformers/device_maps, kind: crash, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=5.0.0,<5.14.0", accelerate: "*"}]}
  - {id: tied-head-is-found-on-disk, folder: transformers/device_maps, kind: crash, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.35.0,<4.52.0", accelerate: "*"},
               {transformers: ">=4.52.1,<5.13.0", accelerate: "*"}]}
  - {id: offloaded-save-finds-each-weight, folder: transformers/device_maps, kind: crash, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.42.0,<4.52.0", accelerate: ">=0.31.0"}, {transformers: ">=4.52.1,<5.0.0", accelerate: ">=0.31.0"}]}
  - {id: placed-model-saves-each-tie, folder: transformers/device_maps, kind: crash, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.42.0,<4.54.0", accelerate: "*"}]}

  - {id: resume-keeps-data-order, folder: transformers/resume, kind: wrong-result, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: ">=4.31.0", accelerate: "*"}]}
  - {id: resume-counts-batches, folder: transformers/resume, kind: wrong-result, since: 0.2.0, module: transformers.trainer,
     affects: [{transformers: ">=4.27.0,<4.52.0", accelerate: "*"}]}
  - {id: resume-keeps-found-batch-size, folder: transformers/resume, kind: wrong-result, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: "<4.36.0", accelerate: "*"}]}
  - {id: resume-takes-new-batch-size, folder: transformers/resume, kind: opt-in, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: ">=4.36.0,<5.2.0"}]}
  - {id: trainer-resumes-peft-adapter, folder: transformers/resume, kind: crash, since: 0.1.0, module: transformers.trainer,
     mismatch: true, affects: [{transformers: ">=4.30.0,<4.31.0", peft: "*"}]}
  - {id: trainer-resumes-on-new-torch, folder: transformers/resume, kind: crash, since: 0.1.0, module: transformers.trainer,
     mismatch: true, affects: [
       {transformers: "<4.47.0", torch: ">=2.6.0"},
       {transformers: ">=4.51.0,<4.52.0", torch: ">=2.4.0,<2.6.0"},
     ]}
  - {id: resume-takes-converted-names, folder: transformers/resume, kind: wrong-result, since: 0.2.0,
     module: transformers.trainer, affects: [{transformers: ">=5.0.0", accelerate: "*"}]}

  - {id: trainer-calls-old-overrides, folder: transformers/training, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: ">=4.46.0", accelerate: "*"}]}
  - {id: accumulation-averages-batches, folder: transformers/training, kind: wrong-result, since: 0.2.0, module: transformers.trainer,
     affects: [{transformers: ">=4.46.0", accelerate: "*"}]}
  - {id: accumulation-matches-large-batch, folder: transformers/training, kind: opt-in, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: "<4.48.3"}]}
  - {id: accumulation-uses-every-batch, folder: transformers/training, kind: opt-in, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: "<4.52.0"}]}
  - {id: data-seed-sets-order, folder: transformers/training, kind: wrong-result, since: 0.2.0, module: transformers.trainer,
     affects: [{transformers: ">=4.31.0,<4.46.0"}]}
  - {id: trainer-survives-second-arguments, folder: transformers/training, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: ">=4.30.0", accelerate: "*"}]}
  - {id: batch-size-retry-plans-anew, folder: transformers/training, kind: wrong-result, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: "<4.32.0", accelerate: "*"}]}
  - {id: accumulation-syncs-ranks, folder: transformers/training, kind: wrong-result, since: 0.2.0,
     module: transformers.trainer, affects: [{transformers: ">=4.46.2,<4.46.3", accelerate: "*"}]}


  - {id: config-names-no-kernel, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.utils.hub, affects: [{transformers: ">=4.52.0,<5.3.0"}]}
  - {id: config-grants-no-trust, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.utils.hub, affects: [{transformers: ">=4.54.0,<5.5.0"}]}
  - {id: custom-generate-asks-first, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.generation.utils, affects: [{transformers: ">=4.53.0,<5.17.0"}]}
  - {id: shards-stay-in-folder, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.utils.hub, affects: [{transformers: "*"}]}
  - {id: checkpoint-shards-stay-in-folder, folder: accelerate/security, kind: security, since: 0.1.0,
     module: accelerate, affects: [{accelerate: "*"}]}
  - {id: versioned-config-stays-in-folder, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.configuration_utils, affects: [{transformers: "<4.51.0"}]}
  - {id: tokenizer-files-stay-in-folder, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.tokenization_utils_base, affects: [{transformers: "*"}]}
  - {id: chat-templates-stay-in-folder, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.tokenization_utils_base, affects: [{transformers: ">=4.52.0,<5.10.0"}]}
  - {id: processor-templates-stay-in-folder, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.processing_utils, affects: [{transformers: ">=4.52.0,<5.10.0"}]}
  - {id: voice-presets-stay-in-folder, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.models.bark.processing_bark, affects: [{transformers: ">=4.31.0,<5.10.1"}]}
  - {id: weights-run-no-code, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.utils.hub, affects: [{transformers: "<4.52.0", torch: "<2.6.0"}]}
  - {id: resume-runs-no-code, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.trainer, affects: [
       {transformers: "<4.56.0", torch: "<2.6.0"},
       {transformers: ">=4.56.0,<5.0.0", torch: ">=2.2.0,<2.6.0"},
     ]}
  - {id: checkpoint-runs-no-code, folder: accelerate/security, kind: security, since: 0.1.0,
     module: accelerate, affects: [{accelerate: "*", torch: "<2.6.0"}, {accelerate: ">=1.1.0"}]}
  - {id: adapter-runs-no-code, folder: peft/security, kind: security, since: 0.1.0,
     module: peft, affects: [{peft: ">=0.1.0", torch: "<2.6.0"}]}
  - {id: transfo-xl-vocabulary-runs-no-code, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.models.transfo_xl.tokenization_transfo_xl, affects: [{transformers: "<4.36.0"}]}
  - {id: rag-index-runs-no-code, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.models.rag.retrieval_rag, affects: [{transformers: "<4.36.0"}]}
  - {id: safetensors-only, folder: transformers/security, kind: opt-in, since: 0.1.0, by_id_only: true,
     module: transformers.modeling_utils, affects: [{transformers: "*"}]}
  - {id: download-uses-private-file, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.utils.hub, affects: [{transformers: "<4.30.0"}]}
  - {id: video-url-is-checked-by-host, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.image_utils, affects: [{transformers: ">=4.49.0,<4.52.0"}]}
  - {id: import-scan-is-linear, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.dynamic_module_utils, affects: [{transformers: ">=4.27.0,<4.51.0"}]}
  - {id: nougat-headings-are-linear, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.models.nougat.tokenization_nougat_fast, affects: [{transformers: ">=4.34.0,<4.48.0"}]}
  - {id: japanese-prices-are-linear, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.utils.hub, affects: [{transformers: "<4.50.0"}]}
  - {id: donut-tags-are-linear, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.models.donut.processing_donut, affects: [{transformers: "<4.52.0"}]}
  - {id: marian-language-code-is-linear, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.models.marian.tokenization_marian, affects: [{transformers: "<4.53.0", sentencepiece: "*"}]}
  - {id: clvp-numbers-are-linear, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.models.clvp.number_normalizer, affects: [{transformers: ">=4.36.0"}]}
  - {id: tf-weight-names-are-bounded, folder: transformers/security, kind: security, since: 0.1.0,
     module: transformers.modeling_tf_pytorch_utils, affects: [{transformers: "<4.53.0"}]}

  - {id: config-reads-later-rope, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.configuration_utils, affects: [{transformers: "<5.0.0"}]}
  - {id: config-reads-later-dtype, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.configuration_utils, affects: [{transformers: "<4.56.0"}]}
  - {id: auto-model-takes-later-dtype, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.models.auto.modeling_auto, affects: [{transformers: ">=4.27.0,<4.30.0"}]}
  - {id: unknown-model-type-is-explained, folder: transformers/later_files, kind: crash, since: 0.1.0,
     module: transformers.models.auto.configuration_auto, affects: [{transformers: "<5.0.0"}]}
  - {id: rope-follows-later-config, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.modeling_utils, affects: [{transformers: "<5.0.0"}]}
  - {id: t5-reads-later-tying, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.modeling_utils, affects: [{transformers: "<5.0.0"}]}
  - {id: weights-take-later-names, folder: transformers/later_files, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: "<5.6.0"}]}
  - {id: clip-pools-at-later-eos, folder: transformers/later_files, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: "<4.32.0"}]}
  - {id: sliding-window-keeps-its-size, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.34.0,<4.35.0"}, {transformers: ">=4.37.0,<4.46.0"}]}
  - {id: generate-reads-later-settings, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.generation.utils, affects: [{transformers: ">=4.26.0,<5.0.0"}]}
  - {id: later-settings-are-refused, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.26.0,<5.0.0"}]}
  - {id: tokenizer-reads-later-json, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.tokenization_utils_fast, affects: [{transformers: "<4.45.0"}]}
  - {id: lossy-tokenizer-is-refused, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.tokenization_utils_fast, affects: [{transformers: "<4.40.0"}]}
  - {id: auto-tokenizer-knows-later-class, folder: transformers/later_files, kind: crash, since: 0.1.0,
     module: transformers.models.auto.tokenization_auto, affects: [{transformers: "<5.0.0"}]}
  - {id: tokenizer-reads-later-config, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.tokenization_utils_base, affects: [{transformers: "<5.0.0"}]}
  - {id: chat-template-file-is-read, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.tokenization_utils_base, affects: [{transformers: "<4.52.0"}]}
  - {id: chat-template-takes-later-jinja, folder: transformers/later_files, kind: wrong-result, since: 0.1.0,
     module: transformers.tokenization_utils_base, affects: [{transformers: "<4.45.0"}]}
  - {id: trainer-resumes-later-checkpoint, folder: transformers/later_files, kind: crash, since: 0.1.0,
     module: transformers.trainer, affects: [{transformers: "<5.6.0"}]}

  - {id: adapter-reads-later-config, folder: peft/later_files, kind: wrong-result, since: 0.1.0,
     module: peft, affects: [{peft: ">=0.1.0,<0.16.0"}]}
  - {id: adapter-takes-later-names, folder: peft/later_files, kind: wrong-result, since: 0.2.0,
     module: peft, affects: [{peft: "*", transformers: "<5.6.0"}]}
  - {id: lossy-adapter-is-refused, folder: peft/later_files, kind: wrong-result, since: 0.1.0,
     module: peft, affects: [{peft: ">=0.1.0,<0.22.0"}]}

  - {id: accelerator-takes-old-arguments, folder: accelerate/old_code, kind: crash, since: 0.1.0, module: accelerate,
     affects: [{accelerate: ">=0.16.0"}]}
  - {id: arguments-take-old-names, folder: transformers/old_code, kind: crash, since: 0.1.0, module: transformers.training_args,
     affects: [{transformers: ">=4.32.0", accelerate: "*"}]}
  - {id: parser-takes-old-flags, folder: transformers/old_code, kind: crash, since: 0.1.0, module: transformers.hf_argparser,
     affects: [{transformers: ">=4.32.0", accelerate: "*"}]}
  - {id: trainer-takes-old-arguments, folder: transformers/old_code, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: ">=4.46.0", accelerate: "*"}]}
  - {id: trainer-calls-old-checkpointing, folder: transformers/old_code, kind: crash, since: 0.1.0, module: transformers.trainer,
     affects: [{transformers: ">=4.35.0", accelerate: "*"}]}
  - {id: old-checkpointing-hook-is-called, folder: transformers/old_code, kind: crash, since: 0.1.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.35.0,<4.36.0"}]}
  - {id: from-pretrained-takes-old-arguments, folder: transformers/old_code, kind: crash, since: 0.1.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.53.0"}]}
  - {id: undeclared-ties-are-saved, folder: transformers/old_code, kind: wrong-result, since: 0.1.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.35.0"}]}
  - {id: old-model-classes-load, folder: transformers/old_code, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: ">=5.0.0"}]}
  - {id: constructor-values-survive-loading, folder: transformers/old_code, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.36.0"}]}
  - {id: pickled-adapter-is-found, folder: transformers/old_code, kind: crash, since: 0.2.0, module: transformers.modeling_utils,
     mismatch: true, affects: [{transformers: ">=5.0.0", peft: "*"}]}
  - {id: prompt-survives-empty-cache, folder: transformers/old_code, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils,
     affects: [{transformers: ">=4.42.0,<5.0.0"}, {transformers: ">=5.1.0,<5.24.0"}]}
  - {id: use-auth-token-is-honoured, folder: transformers/old_code, kind: crash, since: 0.2.0, module: transformers,
     affects: [{transformers: ">=5.0.0"}]}
  - {id: redeclared-arguments-are-honoured, folder: transformers/old_code, kind: wrong-result, since: 0.2.0,
     module: transformers.training_args, affects: [{transformers: ">=4.51.0", accelerate: "*"}]}
  - {id: state-dict-takes-old-buffers, folder: transformers/old_code, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: ">=4.31.0"}]}
  - {id: generate-calls-old-forward, folder: transformers/old_code, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: ">=4.38.0"}]}
  - {id: generate-reads-model-config, folder: transformers/old_code, kind: crash, since: 0.1.0, module: transformers.modeling_utils,
     affects: [{transformers: ">=5.0.0"}]}
  - {id: generation-config-is-saved, folder: transformers/old_code, kind: crash, since: 0.1.0,
     module: transformers.generation.configuration_utils, affects: [{transformers: ">=4.37.0"}]}
  - {id: tokenizer-takes-vocab-file, folder: transformers/old_code, kind: wrong-result, since: 0.1.0,
     module: transformers.tokenization_utils_tokenizers, affects: [{transformers: ">=5.0.0"}]}
  - {id: own-fast-tokenizer-is-complete, folder: transformers/old_code, kind: wrong-result, since: 0.2.0,
     module: transformers.tokenization_utils_tokenizers, affects: [{transformers: ">=5.0.0"}]}
  - {id: tokenizer-calls-old-pad, folder: transformers/old_code, kind: crash, since: 0.1.0,
     module: transformers.tokenization_utils_base, affects: [{transformers: ">=4.45.0"}]}
  - {id: tokenizer-sets-vocabulary-late, folder: transformers/old_code, kind: crash, since: 0.1.0,
     module: transformers.tokenization_utils_base, affects: [{transformers: ">=4.34.0"}]}
  - {id: tokenizer-class-has-old-name, folder: transformers/old_code, kind: crash, since: 0.1.0,
     module: transformers.models.auto.tokenization_auto, affects: [{transformers: ">=4.28.0,<5.0.0"}]}
  - {id: sentencepiece-needs-no-protobuf, folder: transformers/old_code, kind: crash, since: 0.1.0,
     module: transformers.convert_slow_tokenizer, affects: [{transformers: ">=5.0.0", protobuf: absent}]}
  - {id: adapter-survives-state-dict-hook, folder: peft/old_code, kind: wrong-result, since: 0.1.0, module: peft,
     affects: [{peft: ">=0.3.0,<0.20.0"}, {peft: ">=0.21.0"}]}
  - {id: transformers-keeps-old-names, folder: transformers/old_code, kind: old-api, since: 0.1.0, module: transformers,
     rolling: true, affects: [{transformers: ">=4.28.0"}]}
  - {id: accelerate-keeps-old-names, folder: accelerate/old_code, kind: old-api, since: 0.1.0, module: accelerate,
     rolling: true, affects: [{accelerate: ">=0.17.0"}]}
  - {id: peft-keeps-old-names, folder: peft/old_code, kind: old-api, since: 0.1.0, module: peft,
     rolling: true, affects: [{peft: ">=0.5.0"}]}
  - {id: huggingface-hub-keeps-old-names, folder: huggingface_hub/imports, kind: old-api, since: 0.2.0,
     module: huggingface_hub, rolling: true, affects: [{huggingface-hub: ">=0.13.0"}]}
  - {id: diffusers-keeps-old-names, folder: diffusers/imports, kind: old-api, since: 0.2.0, module: diffusers,
     rolling: true, affects: [{diffusers: ">=0.13.0"}]}
  - {id: diffusers-imports-on-old-torch, folder: diffusers/imports, kind: crash, since: 0.2.0,
     module: diffusers, consumer: diffusers, mismatch: true, stops: diffusers' models cannot be imported,
     affects: [{diffusers: ">=0.32.0,<0.32.1", torch: "<2.3.0"}, {diffusers: ">=0.32.1,<0.33.0", torch: "<2.1.0"}]}
  - {id: datasets-keeps-old-names, folder: datasets/imports, kind: old-api, since: 0.2.0, module: datasets,
     rolling: true, affects: [{datasets: ">=2.8.0"}]}
  - {id: trl-keeps-old-names, folder: trl/imports, kind: old-api, since: 0.2.0, module: trl,
     rolling: true, affects: [{trl: ">=0.7.10"}]}
  - {id: generate-serves-old-models, folder: transformers/old_code, kind: old-api, since: 0.1.0, module: transformers.modeling_utils,
     rolling: true, affects: [{transformers: ">=4.41.0"}]}
  - {id: config-keeps-old-defaults, folder: transformers/old_code, kind: old-api, since: 0.1.0,
     module: transformers.configuration_utils, affects: [{transformers: ">=5.0.0"}]}
  - {id: model-type-may-be-taken, folder: transformers/old_code, kind: old-api, since: 0.1.0,
     module: transformers.models.auto.auto_factory, rolling: true, affects: [{transformers: ">=4.36.0"}]}
  - {id: trainer-serves-old-code, folder: transformers/old_code, kind: old-api, since: 0.1.0, module: transformers.trainer,
     rolling: true, affects: [{transformers: ">=4.46.0", accelerate: "*"}]}

  - {id: opt-scales-attention-once, folder: transformers/models, kind: wrong-result, since: 0.2.0,
     module: transformers.modeling_utils, affects: [{transformers: ">=4.52.0,<4.52.4"}]}

  - {id: tokenizer-follows-its-file, folder: transformers/tokenizers, kind: wrong-result, since: 0.2.0,
     module: transformers.tokenization_utils_tokenizers, affects: [{transformers: ">=5.0.0"}]}
  - {id: large-tokenizer-loads-from-folder, folder: transformers/tokenizers, kind: crash, since: 0.2.0,
     module: transformers.tokenization_utils_base, affects: [{transformers: ">=4.57.2,<4.57.3"}]}
  - {id: batch-may-hold-other-values, folder: transformers/tokenizers, kind: crash, since: 0.2.0,
     module: transformers.tokenization_utils_base, affects: [{transformers: "<4.46.0"}]}

  - {id: adapter-loads-on-disk-offload, folder: peft/adapters, kind: crash, since: 0.2.0,
     module: peft, affects: [{peft: ">=0.3.0", accelerate: "*"}]}
  - {id: adapter-merges-into-offloaded, folder: peft/adapters, kind: wrong-result, since: 0.2.0,
     module: peft, affects: [{peft: ">=0.3.0,<0.8.0", accelerate: "*"}]}
  - {id: merged-head-is-untied, folder: peft/adapters, kind: wrong-result, since: 0.2.0,
     module: peft, affects: [{peft: ">=0.3.0"}]}
  - {id: adapter-merges-once, folder: peft/adapters, kind: wrong-result, since: 0.2.0,
     module: peft, affects: [{peft: ">=0.6.0,<0.8.2"}]}
  - {id: adapter-saves-its-biases, folder: peft/adapters, kind: wrong-result, since: 0.2.0,
     module: peft, affects: [{peft: ">=0.10.0,<0.21.0"}]}
  - {id: saved-module-leaves-its-original, folder: peft/adapters, kind: wrong-result, since: 0.2.0,
     module: peft, affects: [{peft: ">=0.3.0,<0.6.0"}]}
  - {id: wavlm-uses-its-adapter, folder: peft/adapters, kind: wrong-result, since: 0.2.0,
     module: transformers.models.wavlm.modeling_wavlm, affects: [{peft: ">=0.3.0"}]}

  - {id: stream-begins-each-pass-anew, folder: datasets/streams, kind: wrong-result, since: 0.2.0,
     module: datasets, affects: [{datasets: ">=2.20.0,<3.0.0"}]}
  - {id: stream-resumes-at-its-row, folder: datasets/streams, kind: wrong-result, since: 0.2.0,
     module: datasets, affects: [{datasets: ">=3.3.0,<5.0.1"}]}
  - {id: joined-streams-keep-their-columns, folder: datasets/streams, kind: crash, since: 0.2.0,
     module: datasets, affects: [{datasets: ">=4.8.0,<5.0.1"}]}
  - {id: cut-stream-keeps-its-rows, folder: datasets/streams, kind: wrong-result, since: 0.2.0,
     module: datasets, affects: [{datasets: ">=2.12.0,<5.1.0"}]}

  - {id: dataset-files-stay-in-folder, folder: datasets/security, kind: security, since: 0.2.0,
     module: datasets, affects: [{datasets: ">=3.4.0,<5.0.1"}]}

  - {id: pipeline-code-needs-trust, folder: diffusers/security, kind: security, since: 0.2.0,
     module: diffusers, affects: [{diffusers: ">=0.22.0,<0.38.0"}]}

# What has no patch. First the advisories: bugs of a release, each with a folder and a probe.
problems:
  - {id: accelerate-needs-newer-torch, folder: accelerate/imports, kind: advisory, module: accelerate,
     pin: "accelerate==1.10.1", mismatch: true, affects: [{accelerate: ">=1.10.0,<1.10.1", torch: "<2.2.0"}],
     stops: accelerate cannot be imported}

  - {id: wheels-need-numpy-1, folder: numpy/wheels, kind: advisory, module: transformers, pin: "numpy<2 pyarrow<26",
     mismatch: true, affects: [
       {numpy: ">=2.0.0", torch: "<2.3.0"},
       {numpy: ">=2.0.0", scikit-learn: "<1.4.2"},
       {numpy: ">=2.0.0", pandas: "<2.2.2"},
       {numpy: ">=2.0.0", pyarrow: "<16.0.0"},
       {numpy: ">=2.0.0", opencv-python: "<4.10.0.84"},
       {numpy: ">=2.0.0", opencv-python-headless: "<4.10.0.84"},
     ],
     stops: a wheel that was built for numpy 1 fails on numpy 2}
  - {id: pyarrow-needs-numpy-2, folder: numpy/wheels, kind: advisory, module: datasets, pin: "pyarrow<26",
     mismatch: true, affects: [{pyarrow: ">=26.0.0", numpy: "<2.0.0"}],
     stops: an import of pyarrow or datasets fails}

  - {id: device-map-check-misses-names, folder: accelerate/dispatch, kind: advisory, module: accelerate,
     affects: [{accelerate: "<0.19.0"}]}

  - {id: verbose-planner-fails-on-disk, folder: accelerate/device_maps, kind: advisory, module: accelerate,
     affects: [{accelerate: ">=0.19.0,<0.20.0"}]}

  - {id: transformers-needs-newer-torch, folder: transformers/imports, kind: advisory, module: transformers,
     pin: "torch>=2.10.0", mismatch: true, affects: [{transformers: ">=4.56.0", torch: "<2.2.0"}],
     stops: transformers cannot be imported}
  - {id: models-need-tensor-parallel-torch, folder: transformers/imports, kind: advisory, module: transformers,
     pin: "transformers==4.52.4", mismatch: true, affects: [{transformers: ">=4.52.2,<4.52.3", torch: "<2.5.0"}],
     stops: no model can be imported}
  - {id: models-need-newer-accelerate, folder: transformers/imports, kind: advisory, module: transformers,
     pin: "accelerate>=1.2.0", mismatch: true, affects: [{transformers: ">=5.0.0,<5.1.0", accelerate: ">=1.1.0,<1.2.0"}],
     stops: no model can be imported}
  - {id: diffusers-needs-newer-torch, folder: diffusers/imports, kind: advisory, module: diffusers,
     pin: "diffusers<0.32", mismatch: true, affects: [{diffusers: ">=0.33.0", torch: "<2.1.0"}],
     stops: diffusers' models cannot be imported}

  - {id: resume-needs-safe-torch, folder: transformers/resume, kind: advisory, module: transformers.trainer,
     pin: "torch>=2.10.0", mismatch: true, affects: [{transformers: ">=4.52.0", torch: "<2.6.0"}]}
  - {id: resume-needs-allow-list, folder: transformers/resume, kind: advisory, module: transformers.trainer,
     pin: "transformers==4.50.3", mismatch: true, affects: [{transformers: ">=4.51.0,<4.52.0", torch: "<2.4.0"}]}

  - {id: second-arguments-break-trainer, folder: transformers/training, kind: advisory, module: transformers.trainer,
     affects: [{transformers: ">=4.30.0"}]}

  # A project's code, or its list of requirements, does not fit what is installed.
  - id: code-needs-pkg-resources
    summary: The code imports pkg_resources, which setuptools no longer has.
    pin: setuptools<82
    affects: [{setuptools: ">=82.0.0"}, {setuptools: absent}]
    uses: [pkg_resources]
    errors: ["No module named 'pkg_resources'"]
  - id: distutils-needs-setuptools
    summary: Python 3.12 has removed distutils, and only setuptools still provides it.
    pin: setuptools<82
    affects: [{setuptools: absent}]
    errors: ["No module named 'distutils'"]
  - id: code-needs-numpy-1
    summary: The code uses a name that numpy 2 has removed.
    pin: numpy<2 pyarrow<26
    affects: [{numpy: ">=2.0.0"}]
    uses: [numpy.float_, numpy.complex_, numpy.Inf, numpy.NaN]
    errors: [was removed in the NumPy 2.0 release]
  - id: code-needs-openai-0
    summary: The code uses the interface that openai had before version 1.
    pin: openai<1
    affects: [{openai: ">=1.0.0"}]
    uses: [openai.openai_object, openai.error]
    errors:
      - cannot import name 'openai_object' from 'openai'
      - No module named 'openai.openai_object'
      - No module named 'openai.error'
      - no longer supported in openai>=1.0.0
  - id: code-needs-project-configuration
    summary: The code uses ProjectConfiguration or project_dir, which this accelerate does not have yet.
    pin: accelerate>=0.16.0
    affects: [{accelerate: "<0.16.0"}]
    uses: [accelerate.utils.ProjectConfiguration, accelerate.Accelerator(project_dir=)]
    errors:
      - cannot import name 'ProjectConfiguration' from 'accelerate
      - Accelerator.__init__() got an unexpected keyword argument 'project_
  - id: code-needs-newer-trainer
    summary: A subclass hands num_items_in_batch on to a Trainer that is too old to know it.
    pin: transformers>=4.46.0
    affects: [{transformers: "<4.46.0"}]
    errors: ["Error: Trainer.compute_loss() got an unexpected keyword argument 'num_items_in_batch'"]

  - id: code-needs-dataset-scripts
    summary: datasets 4.0 has removed the loading of a dataset through its script.
    pin: datasets<4
    remedy: Pass trust_remote_code=True if you trust the script. Or load the data's own files, such as a copy in Parquet.
    affects: [{datasets: ">=4.0.0"}]
    errors: [Dataset scripts are no longer supported]
  - id: code-needs-functional-tensor
    summary: torchvision 0.17, which came with torch 2.2, has removed torchvision.transforms.functional_tensor.
    pin: torchvision<0.17
    remedy: >-
      That also takes torch back to 2.1. Or, in the file that the traceback names last, import from
      torchvision.transforms.functional instead.
    affects: [{torchvision: ">=0.17.0"}, {torch: ">=2.2.0"}]
    uses: [torchvision.transforms.functional_tensor]
    errors: ["No module named 'torchvision.transforms.functional_tensor'"]
  - id: torchvision-is-for-another-torch
    summary: This torchvision was built for another release or build of torch, so it cannot load its operators.
    pin: ""
    remedy: Install torch and torchvision again, in one command and from the same index or channel.
    affects: [{torch: "*"}]
    errors: ["operator torchvision::nms does not exist"]
  - id: half-precision-needs-gpu
    summary: The model runs in float16 on the CPU, where torch before 2.2 cannot multiply such matrices.
    pin: torch>=2.2
    remedy: Or put the model on a GPU, or load it with torch_dtype=torch.float32.
    affects: [{torch: "<2.2.0"}]
    errors: ["\"addmm_impl_cpu_\" not implemented for 'Half'"]
  - id: quantized-model-needs-gpu
    summary: A model in 8 or 4 bits does not fit into the free GPU memory, or torch sees no GPU.
    pin: ""
    remedy: >-
      See whether torch.cuda.is_available() is true, and free or add a GPU. Without one, load the model without
      load_in_8bit or load_in_4bit.
    affects: [{transformers: "*"}]
    errors: [Some modules are dispatched on the CPU or the disk]
  - id: code-needs-torch-six
    summary: torch 2.0 has removed torch._six.
    pin: torch<2
    remedy: >-
      Or upgrade the package that imports it. In your own code, use math.inf, str and collections.abc in its place.
    affects: [{torch: ">=2.0.0"}]
    uses: [torch._six]
    errors: ["No module named 'torch._six'"]
  - id: models-need-torchscript
    summary: This transformers builds DeBERTa, GPTBigCode and some other models on TorchScript, which torch 2.16 has removed.
    pin: torch<2.16
    remedy: &with-torchvision If you have torchvision or torchaudio, add them to that command.
    affects: [{transformers: "<5.23.0", torch: ">=2.16.0"}]
    uses: [transformers.models.deberta.modeling_deberta, transformers.DebertaModel, transformers.DebertaPreTrainedModel,
           transformers.DebertaForMaskedLM, transformers.DebertaForQuestionAnswering,
           transformers.DebertaForSequenceClassification, transformers.DebertaForTokenClassification,
           transformers.models.deberta_v2.modeling_deberta_v2, transformers.DebertaV2Model,
           transformers.DebertaV2PreTrainedModel, transformers.DebertaV2ForMaskedLM,
           transformers.DebertaV2ForMultipleChoice, transformers.DebertaV2ForQuestionAnswering,
           transformers.DebertaV2ForSequenceClassification, transformers.DebertaV2ForTokenClassification,
           transformers.models.gpt_bigcode.modeling_gpt_bigcode, transformers.GPTBigCodeModel,
           transformers.GPTBigCodeForCausalLM, transformers.GPTBigCodeForSequenceClassification,
           transformers.GPTBigCodeForTokenClassification, transformers.SEWDModel, transformers.SEWDForCTC,
           transformers.SEWDForSequenceClassification, transformers.VitsModel, transformers.ZoeDepthForDepthEstimation]
    errors: ["module 'torch.jit' has no attribute 'script'"]
    frames: [last=transformers/]
  - id: code-needs-torchscript
    summary: torch 2.16 has removed TorchScript's functions, such as torch.jit.script, trace and load.
    pin: torch<2.16
    remedy: *with-torchvision
    affects: [{torch: ">=2.16.0"}]
    uses: [torch.jit.script, torch.jit.script_method, torch.jit.trace, torch.jit.trace_module, torch.jit.load,
           torch.jit.save, torch.jit.interface, torch.jit.freeze, torch.jit.optimize_for_inference, torch.jit.fork,
           torch.jit.wait, torch.jit.set_fusion_strategy]
    errors:
      - module 'torch.jit' has no attribute 'script'
      - module 'torch.jit' has no attribute 'script_method'
      - module 'torch.jit' has no attribute 'trace
      - module 'torch.jit' has no attribute 'load'
      - module 'torch.jit' has no attribute 'save'
      - module 'torch.jit' has no attribute 'interface'
      - module 'torch.jit' has no attribute 'freeze'
      - module 'torch.jit' has no attribute 'optimize_for_inference'
      - module 'torch.jit' has no attribute 'fork'
      - module 'torch.jit' has no attribute 'set_fusion_strategy'
      - cannot import name 'script' from 'torch.jit'
      - cannot import name 'script_method' from 'torch.jit'
      - cannot import name 'trace' from 'torch.jit'
  - id: code-needs-numpy-aliases
    summary: numpy 1.24 has removed np.int, np.float and np.object.
    pin: numpy<1.24 pyarrow<26
    remedy: Or write int, float and object, which is all that they were.
    affects: [{numpy: ">=1.24.0"}]
    uses: [numpy.int, numpy.float, numpy.object]
    errors: [was a deprecated alias for the builtin]
  - id: deepspeed-needs-numpy-1
    summary: This DeepSpeed imports numpy.BUFSIZE, which numpy 2.0 has removed.
    pin: numpy<2 pyarrow<26
    affects: [{numpy: ">=2.0.0"}]
    errors: ["cannot import name 'BUFSIZE' from 'numpy'"]
  - id: code-calls-decoder-layer
    summary: >-
      The code calls a model's layers itself. Since transformers 4.48, those of Llama and its kin need
      position_embeddings.
    pin: transformers<4.48
    affects: [{transformers: ">=4.48.0"}]
    uses: [transformers.layer(position_ids=)]
    errors: [cannot unpack non-iterable NoneType object]
    frames: [last=modeling_llama.py:forward, last=modeling_mistral.py:forward, last=modeling_qwen2.py:forward]
  - id: code-calls-layer-without-positions
    summary: >-
      The code calls a model's layers itself. Since transformers 4.38, those of Llama and its kin need position_ids.
    pin: transformers<4.38
    affects: [{transformers: ">=4.38.0"}]
    uses: [transformers.layer(attention_mask=)]
    errors: ["'NoneType' object has no attribute 'shape'"]
    frames: [last=modeling_llama.py:forward]
  - id: torch-load-takes-only-weights
    summary: Since torch 2.6, torch.load refuses a file that holds more than weights, because loading it can run any code.
    pin: ""
    remedy: >-
      If the message names a harmless class that you expect there, allow just that before the call:
      torch.serialization.add_safe_globals([THAT_CLASS]).
      Pass weights_only=False only for a file that you made or fully trust. hfpatch has no patch for this, since it
      would undo a security default.
    affects: [{torch: ">=2.6.0"}]
    errors: [Weights only load failed]

  - id: trainer-needs-accelerate
    summary: Trainer needs accelerate, which transformers does not declare.
    pin: accelerate
    affects: [{transformers: ">=4.29.0", accelerate: absent}]
    uses:
      - transformers.Trainer
      - transformers.TrainingArguments
      - transformers.Seq2SeqTrainer
      - transformers.Seq2SeqTrainingArguments
    added_for: [torch, (no code)]
    caution: Trainer will need accelerate, which nothing here installs. To train, add accelerate to the requirements.
    errors: ["Using the `Trainer` with `PyTorch` requires `accelerate", "name 'PartialState' is not defined"]
  - id: trainer-needs-torch
    summary: Trainer needs torch, which transformers does not declare.
    pin: torch
    affects: [{transformers: "*", torch: absent}]
    added_for: [transformers.Trainer]
  - id: loading-needs-accelerate
    summary: Loading with device_map or low_cpu_mem_usage needs accelerate, which transformers does not declare.
    pin: accelerate
    affects: [{transformers: "*", accelerate: absent}]
    errors: ["`device_map` requires Accelerate", "`device_map`...requires `accelerate`"]
  - id: transformers-needs-pkg-resources
    summary: This transformers imports pkg_resources, which setuptools no longer has.
    pin: setuptools<82
    affects:
      - {transformers: ">=4.1.0,<4.5.0", setuptools: ">=82.0.0"}
      - {transformers: ">=4.1.0,<4.5.0", setuptools: absent}
    added_for: [transformers]
    caution: This transformers imports pkg_resources. From Python 3.9 on, add setuptools<82 to the requirements.
    errors: ["No module named 'pkg_resources'"]
    frames: [last=transformers/]
  - id: libraries-need-pkg-resources
    summary: Libraries of that time import pkg_resources, which setuptools no longer has.
    pin: setuptools<82
    affects: [*old-accelerate-without-setuptools, *old-accelerate-on-new-setuptools, *old-wandb-on-new-setuptools,
              {torch: "<2.2.0"}, {pytorch-lightning: "<2.3.0"}, {librosa: "<0.10.0"}, {tensorboard: "<2.21.0"},
              {openai-clip: "*"}, {clip: "*"}]
    added_for: [(any)]
  - id: kernels-need-setuptools
    summary: DeepSpeed and triton import setuptools to build their kernels.
    pin: setuptools
    affects: [{deepspeed: "*"}, {triton: "<3.2.0"}]
    added_for: [(any)]
  - id: tokenizer-needs-protobuf
    summary: Converting a sentencepiece tokenizer needs protobuf and sentencepiece, which transformers does not declare.
    pin: protobuf sentencepiece
    affects: [{transformers: "*", protobuf: absent}, {transformers: "*", sentencepiece: absent}]
    added_for: [sentencepiece, transformers.AutoTokenizer, transformers.LlamaTokenizer, transformers.LlamaTokenizerFast,
                transformers.T5Tokenizer, transformers.T5TokenizerFast, transformers.XLMRobertaTokenizer]
    errors:
      - requires the protobuf library but it was not found
      - requires the SentencePiece library but it was not found
      - You need to have sentencepiece...installed to convert a slow tokenizer
      - Cannot instantiate this tokenizer from a slow version. If it's based on sentencepiece
      - "`tiktoken` is required to read a `tiktoken` file"
  - id: datasets-is-not-declared
    summary: datasets is not installed. Adding it later, on its own, can lift huggingface_hub past what transformers accepts.
    pin: datasets
    affects: [{datasets: absent}]
    errors: ["No module named 'datasets'"]
  - id: trl-needs-rich
    summary: This trl imports rich, and does not declare it.
    pin: rich
    affects: [{trl: ">=0.8.0,<0.12.0"}]
    added_for: [trl]
    caution: This trl imports rich, and does not declare it. Add rich to the requirements.
    errors: ["No module named 'rich'"]
    frames: [trl/]
  - id: bitsandbytes-needs-scipy
    summary: This bitsandbytes imports scipy, and does not declare it.
    pin: scipy
    affects: [{bitsandbytes: "<0.43.0"}]
    added_for: [bitsandbytes]
    errors: ["No module named 'scipy'"]
    frames: [bitsandbytes/]
  - id: transformers-refuses-new-hub
    summary: Another install has lifted huggingface_hub to a version that transformers 4 refuses.
    pin: huggingface-hub<1
    affects: [{transformers: "<5.0.0", huggingface-hub: ">=1.0.0"}]
    errors: ["<1.0 is required for a normal functioning of this module, but found huggingface"]
  - id: torch-is-older-than-it-says
    summary: The torch that was imported is older than transformers expects, as with an early 2.2 build or two installs.
    pin: torch>=2.2.0
    affects: [{transformers: "*"}]
    errors: ["module 'torch.utils._pytree' has no attribute 'register_pytree_node'"]

  # `check` and `diagnose` name these from the lists of removed names. `lock` avoids them, so that a lock needs no patch.
  - id: code-needs-setup-chat-format
    summary: The code imports setup_chat_format, which trl has removed.
    pin: trl<0.26
    affects: [{trl: ">=0.26.0"}]
    uses: [trl.setup_chat_format]
  - id: code-needs-int8-training
    summary: The code imports prepare_model_for_int8_training, which peft now calls prepare_model_for_kbit_training.
    pin: peft<0.10
    affects: [{peft: ">=0.10.0"}]
    uses: [peft.prepare_model_for_int8_training]
  - id: code-needs-logging-dir
    summary: The code passes logging_dir to Accelerator, which now calls it project_dir.
    pin: accelerate<0.20
    affects: [{accelerate: ">=0.20.0"}]
    uses: [accelerate.Accelerator(logging_dir=)]
  - id: code-needs-default-chat-template
    summary: The code reads a tokenizer's default_chat_template, which transformers has removed.
    pin: transformers<4.44
    affects: [{transformers: ">=4.44.0"}]
    uses: [.default_chat_template]
  - id: code-needs-transformers-adamw
    summary: The code imports AdamW from transformers, which has removed it in favour of torch's.
    pin: transformers<4.50
    affects: [{transformers: ">=4.50.0"}]
    uses: [transformers.AdamW, transformers.optimization.AdamW]
  - id: code-needs-evaluation-strategy
    summary: The code passes evaluation_strategy, which TrainingArguments now calls eval_strategy.
    pin: transformers<4.51
    affects: [{transformers: ">=4.51.0"}]
    uses: [transformers.TrainingArguments(evaluation_strategy=)]
  - id: code-needs-transformers-4
    summary: The code passes an argument that transformers 5 has removed, such as tokenizer to Trainer, or load_in_8bit.
    pin: transformers<5
    affects: [{transformers: ">=5.0.0"}]
    uses:
      - transformers.Trainer(tokenizer=)
      - transformers.TrainingArguments(overwrite_output_dir=)
      - transformers.from_pretrained(load_in_8bit=)
      - transformers.from_pretrained(load_in_4bit=)
  - id: code-needs-group-by-length
    summary: The code passes group_by_length, which TrainingArguments no longer has.
    pin: transformers<5.2
    affects: [{transformers: ">=5.2.0"}]
    uses: [transformers.TrainingArguments(group_by_length=)]
  - id: code-needs-warmup-ratio
    summary: The code passes warmup_ratio, which TrainingArguments no longer has.
    pin: transformers<5.15
    affects: [{transformers: ">=5.15.0"}]
    uses: [transformers.TrainingArguments(warmup_ratio=)]

# What nox builds. Unpinned packages come from the day of the newest pin; "latest" is today's release.
stacks:
  oldest:
    python: "3.8"
    torch: 1.13.1
    pins: {accelerate: 0.12.0, transformers: 4.25.1, peft: 0.2.0, packaging: "20.9", PyYAML: "5.1"}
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

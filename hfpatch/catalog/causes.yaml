# Known causes of errors that are no bug of a release: the project's code, or its list of requirements, does not fit
# what was installed. `hfpatch diagnose` names one only where no bug fits. docs/architecture.md has the fields.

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
- id: code-needs-setup-chat-format
  summary: The code imports setup_chat_format, which trl has removed.
  pin: trl<0.26
  affects: [{trl: ">=0.26.0"}]
  uses: [trl.setup_chat_format]
  errors: ["cannot import name 'setup_chat_format' from 'trl"]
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

- id: trainer-needs-accelerate
  summary: Trainer needs accelerate, which transformers does not declare.
  pin: accelerate
  affects: [{transformers: ">=4.29.0", accelerate: absent}]
  uses:
    - transformers.Trainer
    - transformers.TrainingArguments
    - transformers.Seq2SeqTrainer
    - transformers.Seq2SeqTrainingArguments
  caution: Trainer will need accelerate, which nothing here installs. To train, add accelerate to the requirements.
  errors: ["Using the `Trainer` with `PyTorch` requires `accelerate", "name 'PartialState' is not defined"]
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
  caution: This transformers imports pkg_resources. From Python 3.9 on, add setuptools<82 to the requirements.
  errors: ["No module named 'pkg_resources'"]
  frames: [last=transformers/]
- id: tokenizer-needs-protobuf
  summary: Converting a sentencepiece tokenizer needs protobuf and sentencepiece, which transformers does not declare.
  pin: protobuf sentencepiece
  affects: [{protobuf: absent}, {sentencepiece: absent}]
  errors:
    - requires the protobuf library but it was not found
    - requires the SentencePiece library but it was not found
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
  caution: This trl imports rich, and does not declare it. Add rich to the requirements.
  errors: ["No module named 'rich'"]
  frames: [trl/]
- id: bitsandbytes-needs-scipy
  summary: This bitsandbytes imports scipy, and does not declare it.
  pin: scipy
  affects: [{bitsandbytes: "*"}]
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

# These have patches, which `check` and `diagnose` name. `lock` avoids them, so that a lock runs without hfpatch too.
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

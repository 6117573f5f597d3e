# Published vulnerabilities, by the ids that scanners report. docs/architecture.md describes the fields.
# An id enters only after its advisory has been read.

- id: CVE-2026-4372
  aliases: [GHSA-29pf-2h5f-8g72, PYSEC-2026-2289]
  summary: config.json can name a Hub kernel, which runs without trust_remote_code.
  affects: {transformers: "<5.3.0"}
  code: {modeling_utils.py: get_kernel, integrations/hub_kernels.py: "def is_kernel("}
  wheels: ">=4.52.0"
  patches: [config-names-no-kernel]
  advice: Uninstall the kernels package, or read each config.json before you load it.
- id: CVE-2026-5241
  aliases: [GHSA-fgcw-684q-jj6r, PYSEC-2026-2290]
  summary: A LightGlue config.json can set trust_remote_code for itself.
  affects: {transformers: "<5.5.0"}
  code: {models/lightglue/configuration_lightglue.py: trust_remote_code}
  wheels: ">=4.54.0"
  patches: [config-grants-no-trust]
  advice: Read each config.json before you load it.
- id: CVE-2026-9856
  aliases: [GHSA-xrqw-3rrv-vx5w, PYSEC-2026-3929]
  summary: A chat template's name can make save_pretrained write outside the folder.
  affects: {transformers: "<5.10.0"}
  code: {tokenization_utils_base.py: "{template_name}.jinja", processing_utils.py: "{template_name}.jinja"}
  wheels: ">=4.52.0"
  patches: [chat-templates-stay-in-folder, processor-templates-stay-in-folder]
  advice: Save only tokenizers and processors that you trust.
- id: CVE-2026-80047
  aliases: [GHSA-x9r9-c232-4q39, PYSEC-2026-4174]
  summary: A model's custom_generate/generate.py is copied among the importable modules before you are asked.
  affects: {transformers: ">=4.49.0,<5.17.0"}  # GitHub's advisory begins there, and the CVE ends there
  code: {generation/utils.py: "try:\n            module = get_cached_module_file("}  # before the question
  wheels: ">=4.57.0"
  patches: [custom-generate-asks-first]
  advice: Load only models that have no custom_generate folder, or that you trust.
- id: CVE-2026-1839
  aliases: [GHSA-69w3-r845-3855, PYSEC-2026-2288]
  summary: Trainer runs code that is hidden in a checkpoint's rng_state.pth.
  affects: {transformers: "<5.0.0"}
  needs: {torch: "<2.6.0"}
  patches: [resume-runs-no-code]
  left_open: A restricted loader is no sandbox on this torch.
  advice: Resume only from checkpoints that you trust, or upgrade torch to 2.10 or later.
- id: CVE-2025-3263
  aliases: [GHSA-q2wp-rjmx-x6x9, PYSEC-2026-1987]
  summary: A long name under configuration_files in config.json stalls from_pretrained.
  affects: {transformers: "<4.51.0"}
  patches: [versioned-config-stays-in-folder]
- id: CVE-2026-69112
  aliases: [GHSA-4j2p-28q2-5m79, PYSEC-2026-3804]
  summary: A checkpoint's index can make accelerate read any file, or hang.
  affects: {accelerate: "*"}  # the advisory ends at 1.14.0, and the code does not
  patches: [checkpoint-shards-stay-in-folder]
  left_open: A shard that is a symbolic link is still followed out of its folder, since the Hub's cache is made of them.
  advice: Look for links in a checkpoint that you do not trust, and read the weight_map of its index.
- id: CVE-2025-14925
  summary: accelerate runs code that is hidden in a checkpoint.
  affects: {accelerate: "*"}
  patches: [checkpoint-runs-no-code]
  left_open: Weights and states are restricted by hfpatch or by torch, which is no sandbox.
  advice: Load weights from safetensors files, and call load_state only on checkpoints that you trust.
- id: CVE-2025-32434
  aliases: [GHSA-53q9-r3pm-6pq6, PYSEC-2025-41]
  summary: torch.load runs code in spite of weights_only=True.
  affects: {torch: "<2.6.0"}
  patches: [weights-run-no-code, resume-runs-no-code, checkpoint-runs-no-code, adapter-runs-no-code]
  left_open: hfpatch covers the weights and checkpoints of transformers, accelerate and peft, and no other call of
    torch.load.
  advice: Load only safetensors files, or upgrade torch to 2.10 or later, since CVE-2026-24747 lasts until then.
- id: CVE-2026-24747
  aliases: [GHSA-63cw-57p8-fm3p, PYSEC-2026-2286]
  summary: A crafted file corrupts memory in torch.load, in spite of weights_only=True.
  affects: {torch: "<2.10.0"}
  patches: [safetensors-only]
  left_open: No patch makes such a file safe to load. HFPATCH_ENABLE=safetensors-only refuses every pickled file, but
    only once a model class of transformers is imported.
  advice: Load only safetensors files, and resume only from checkpoints that you trust.

# Only with one model, with TensorFlow, or in one command.
- id: CVE-2023-7018
  aliases: [GHSA-v68g-wm8c-6x7j, PYSEC-2023-301]
  summary: TransfoXLTokenizer runs code that is hidden in vocab.pkl.
  affects: {transformers: "<4.36.0"}
  patches: [transfo-xl-vocabulary-runs-no-code]
  left_open: A restricted loader is no sandbox.
  advice: Load only tokenizers that you trust, since any of them can name this class.
- id: CVE-2023-6730
  aliases: [GHSA-3863-2447-669p, PYSEC-2023-300]
  summary: RagRetriever runs code that is hidden in a legacy index.
  affects: {transformers: "<4.36.0"}
  patches: [rag-index-runs-no-code]
  advice: Give RagRetriever only models that you trust.
- id: CVE-2024-3568
  aliases: [GHSA-37q5-v5qm-c9v8, PYSEC-2026-1978]
  summary: TFPreTrainedModel.load_repo_checkpoint runs code that is hidden in a checkpoint.
  affects: {transformers: "<4.38.0"}
  imports: tensorflow
  advice: Do not call load_repo_checkpoint on a repository that you do not trust.
- id: CVE-2023-2800
  aliases: [GHSA-282v-666c-3fvg, PYSEC-2023-299]
  summary: A file that is loaded from a bare URL goes through an unsafe temporary file.
  affects: {transformers: "<4.30.0"}
  patches: [download-uses-private-file]
  advice: Give from_pretrained a folder or a repository, and no URL.
- id: CVE-2025-3777
  aliases: [GHSA-phhr-52qp-3mj4, PYSEC-2026-1986]
  summary: load_video takes any URL that begins like YouTube for YouTube.
  affects: {transformers: "<4.52.1"}
  code: {"*_utils.py": 'startswith("https://www.youtube.com")'}
  wheels: ">=4.49.0,<4.52.0"
  patches: [video-url-is-checked-by-host]
- id: CVE-2025-3264
  aliases: [GHSA-jjph-296x-mrcr, PYSEC-2026-1985]
  summary: A model's Python file stalls the search for its imports.
  affects: {transformers: "<4.51.0"}
  code: {dynamic_module_utils.py: '\s*try\s*:'}
  wheels: ">=4.27.0"
  patches: [import-scan-is-linear]
- id: CVE-2024-12720
  aliases: [GHSA-6rvg-6v2m-4j46, PYSEC-2026-1982]
  summary: A numbered heading stalls Nougat's post-processing.
  affects: {transformers: "<4.48.0"}
  code: {models/nougat/tokenization_nougat_fast.py: post_process_single}
  wheels: ">=4.34.0"
  patches: [nougat-headings-are-linear]
- id: CVE-2025-1194
  aliases: [GHSA-fpwr-67px-3qhx, PYSEC-2026-1984]
  summary: A short text stalls GPTNeoXJapaneseTokenizer.
  affects: {transformers: "<4.50.0"}
  patches: [japanese-prices-are-linear]
- id: CVE-2025-3933
  aliases: [GHSA-37mw-44qp-f5jm, PYSEC-2026-1977]
  summary: A long output stalls DonutProcessor.token2json.
  affects: {transformers: "<4.52.1"}
  code: {models/donut/processing_donut.py: 'search(r"<s_(.*?)>"'}
  wheels: "<4.52.0"
  patches: [donut-tags-are-linear]
- id: CVE-2025-6638
  aliases: [GHSA-59p9-h35m-wg4g, PYSEC-2026-1981]
  summary: A long text stalls MarianTokenizer.
  affects: {transformers: "<4.53.0"}
  needs: {sentencepiece: "*"}
  patches: [marian-language-code-is-linear]
- id: CVE-2025-6051
  aliases: [GHSA-rcv9-qm8p-9p6j, PYSEC-2026-1988]
  summary: A long number stalls ClvpTokenizer.
  affects: {transformers: "<4.53.0"}
  code: {models/clvp/number_normalizer.py: normalize_numbers}
  wheels: ">=4.36.0"
  patches: [clvp-numbers-are-linear]
- id: CVE-2025-5197
  aliases: [GHSA-9356-575x-2w9m, PYSEC-2026-1983]
  summary: A long weight name stalls the conversion from TensorFlow.
  affects: {transformers: "<4.53.0"}
  patches: [tf-weight-names-are-bounded]
- id: CVE-2025-6921
  aliases: [GHSA-4w7r-h757-3r74, PYSEC-2026-1980]
  summary: A pattern in the lists of TensorFlow's AdamWeightDecay stalls training.
  affects: {transformers: "<4.53.0"}
  imports: tensorflow
  advice: Let nobody else choose include_in_weight_decay or exclude_from_weight_decay.
- id: CVE-2025-3262
  aliases: [GHSA-489j-g2vx-39wf, PYSEC-2026-1979]
  summary: A line that is typed into the chat command stalls it.
  affects: {transformers: ">=4.49.0,<4.51.0"}
  advice: Do not pass other people's input to transformers-cli chat.
- id: CVE-2025-2099
  aliases: [GHSA-qq3j-4f4f-9583, PYSEC-2025-40]
  summary: A docstring stalls preprocess_string, which serves the library's own tests.
  affects: {transformers: "<4.50.0"}
  code: {testing_utils.py: def preprocess_string}
  wheels: ">=4.30.0"
  advice: Do not pass other people's text to transformers.testing_utils.

# Conversion scripts, which the wheels no longer ship.
- id: CVE-2024-11392
  aliases: [GHSA-qxrp-vhvm-j765, PYSEC-2024-227]
  summary: The conversion script for MobileViTV2 runs code that is hidden in its config.
  affects: {transformers: "<4.48.0"}
  code: {models/mobilevitv2/convert_*.py: yaml.load}
  wheels: ">=4.30.0"
  advice: &script Run the script only on files that you trust, or delete it. No other code imports it.
- id: CVE-2024-11393
  aliases: [GHSA-wrfc-pvp9-mr9g, PYSEC-2024-228]
  summary: The conversion script for MaskFormer runs code that is hidden in a checkpoint.
  affects: {transformers: "<4.48.0"}
  code: {models/maskformer/convert_*.py: pickle.load}
  wheels: ">=4.26.0"
  advice: *script
- id: CVE-2024-11394
  aliases: [GHSA-hxxf-235m-72v3, PYSEC-2024-229]
  summary: The conversion script for Trax runs code that is hidden in a checkpoint.
  affects: {transformers: "<4.48.0"}
  code: {models/reformer/convert_*.py: pickle.load}
  advice: *script
- id: CVE-2025-14920
  aliases: [PYSEC-2025-211]
  summary: The conversion script for Perceiver runs code that is hidden in a checkpoint.
  affects: {transformers: "*"}
  code: {models/perceiver/*.py: pickle.load}
  wheels: "<4.48.0"
  advice: *script
- id: CVE-2025-14921
  aliases: [PYSEC-2025-212]
  summary: The conversion script for Transformer-XL runs code that is hidden in a corpus.
  affects: {transformers: "*"}
  code: {models/transfo_xl/convert_*.py: pickle.load, models/deprecated/transfo_xl/convert_*.py: pickle.load}
  wheels: "<4.48.0"
  advice: *script
- id: CVE-2025-14924
  aliases: [PYSEC-2025-213]
  summary: The conversion script for megatron_gpt2 runs code that is hidden in a checkpoint.
  affects: {transformers: "*"}
  # The advisory names no file, and the wheels have kept a second script.
  code: {models/megatron_gpt2/convert_*.py: torch.load, models/megatron_gpt2/checkpoint_*.py: 'map_location="cpu")'}
  wheels: "<4.52.0"
  advice: *script
- id: CVE-2025-14926
  aliases: [PYSEC-2025-214]
  summary: The conversion script for SEW runs code that is hidden in a checkpoint.
  affects: {transformers: "*"}
  code: {models/sew/*.py: convert_config}
  wheels: "<4.48.0"
  advice: *script
- id: CVE-2025-14927
  aliases: [PYSEC-2025-215]
  summary: The conversion script for SEW-D runs code that is hidden in a checkpoint.
  affects: {transformers: "*"}
  code: {models/sew_d/*.py: convert_config}
  wheels: "<4.48.0"
  advice: *script
- id: CVE-2025-14928
  aliases: [PYSEC-2025-216]
  summary: The conversion script for HuBERT runs code that is hidden in a checkpoint.
  affects: {transformers: "*"}
  code: {models/hubert/*.py: convert_config}
  wheels: "<4.48.0"
  advice: *script
- id: CVE-2025-14929
  aliases: [PYSEC-2025-217]
  summary: The conversion script for X-CLIP runs code that is hidden in a checkpoint.
  affects: {transformers: "*"}
  code: {models/x_clip/*.py: torch.load}
  wheels: "<4.48.0"
  advice: *script
- id: CVE-2025-14930
  aliases: [PYSEC-2025-218]
  summary: The conversion script for GLM4 runs code that is hidden in the weights.
  affects: {transformers: "*"}
  code: {models/glm4*/convert_*.py: .load(}
  wheels: absent
  advice: *script
- id: CVE-2026-66007
  aliases: [PYSEC-2026-3716]
  summary: A file_name in a folder dataset's metadata can lead out of the folder.
  affects: {datasets: "<5.0.1"}
  code: {packaged_modules/folder_based_builder/folder_based_builder.py: "os.path.join(downloaded_metadata_dir"}
  wheels: ">=3.4.0"
  patches: [dataset-files-stay-in-folder]
  advice: Read the metadata files of a dataset before you load it.
- id: CVE-2026-44513
  aliases: [GHSA-98h9-4798-4q5v]
  summary: DiffusionPipeline.from_pretrained runs a local model's code, or a custom_pipeline, without trust_remote_code.
  affects: {diffusers: "<0.38.0"}
  code: {pipelines/pipeline_utils.py: trust_remote_code}
  wheels: ">=0.22.0"
  patches: [pipeline-code-needs-trust]
  advice: Load only models that have no Python files, or that you trust.
- id: CVE-2026-45804
  aliases: [GHSA-7wx4-6vff-v64p]
  summary: A repository can gain code between diffusers' check for it and the download.
  affects: {diffusers: "<0.38.0"}
  code: {pipelines/pipeline_utils.py: trust_remote_code}
  wheels: ">=0.22.0"
  patches: [pipeline-code-needs-trust]
  advice: Pass the hash of a commit as the revision.

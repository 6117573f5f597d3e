# What `hfpatch lock` may add to a project's requirements.

# A stack that fits one combination of `beside` gets the package. With `uses`, only if the code uses one of those names.
# With `if_no_code`, only if there is no code to ask, and the requirements are not a whole environment.
needs:
  - {add: accelerate, why: Trainer needs it, beside: [{transformers: ">=4.29.0", torch: "*"}]}
  - {add: accelerate, why: Trainer needs it, beside: [{transformers: ">=4.29.0"}], if_no_code: true}
  - {add: torch, why: Trainer needs it, beside: [{transformers: "*"}], uses: [transformers.Trainer]}
  - add: setuptools<82
    why: libraries of that time import pkg_resources
    beside: [{accelerate: ">=0.16.0,<0.21.0"}, {wandb: "<0.16.4"}, {torch: "<2.2.0"}, {pytorch-lightning: "<2.3.0"},
             {transformers: "<4.5.0"}, {librosa: "<0.10.0"}, {tensorboard: "<2.21.0"}, {openai-clip: "*"}, {clip: "*"}]
  - {add: setuptools, why: it is imported to build kernels, beside: [{deepspeed: "*"}, {triton: "<3.2.0"}]}
  - add: sentencepiece
    why: the tokenizers of Llama and T5 need it
    beside: [{transformers: "*"}]
    uses: [transformers.AutoTokenizer, transformers.LlamaTokenizer, transformers.LlamaTokenizerFast,
           transformers.T5Tokenizer, transformers.T5TokenizerFast, transformers.XLMRobertaTokenizer]
  - {add: protobuf, why: it converts sentencepiece tokenizers, beside: [{transformers: "*", sentencepiece: "*"}]}
  - {add: scipy, why: bitsandbytes imports it, beside: [{bitsandbytes: "<0.43.0"}]}
  - {add: rich, why: trl imports it, beside: [{trl: ">=0.8.0,<0.12.0"}]}

# A package is never guessed from an import: anyone may have registered that name.
# Those that need a compiler or one kind of GPU are left out, since code imports them for an optional path.
named_as_their_package: >
  accelerate addict aiohttp albumentations anthropic appdirs av bert_score bitsandbytes blobfile boto3 click colorama
  datasets decord diffusers dill easydict einops emoji evaluate fastapi filelock fire flask fsspec ftfy gdown gradio
  h5py httpx huggingface_hub imageio imagesize jieba jinja2 joblib jsonlines kornia librosa lightning lmdb loguru
  loralib lpips lxml matplotlib more_itertools natsort networkx nltk numba numpy omegaconf onnx openai openpyxl optimum
  optuna orjson packaging pandas peft plotly prettytable psutil pyarrow pycocotools pydantic pydub pytorch_lightning
  regex requests rich rouge_score sacrebleu sacremoses safetensors scipy seaborn sentence_transformers sentencepiece
  seqeval setuptools shortuuid six soundfile spacy streamlit sympy tabulate tenacity tensorboard tensorboardX termcolor
  tiktoken timm tokenizers toml torch torchaudio torchmetrics torchvision tqdm transformers trl typer typing_extensions
  tyro ujson uvicorn wandb webdataset xxhash yacs zstandard
named_otherwise:
  absl: absl-py
  attr: attrs
  bs4: beautifulsoup4
  cv2: opencv-python opencv-python-headless opencv-contrib-python opencv-contrib-python-headless
  dateutil: python-dateutil
  dotenv: python-dotenv
  git: gitpython
  google.protobuf: protobuf
  hydra: hydra-core
  IPython: ipython
  open_clip: open-clip-torch
  PIL: pillow pillow-simd
  pkg_resources: setuptools
  skimage: scikit-image
  sklearn: scikit-learn
  torch.utils.tensorboard: tensorboard tb-nightly
  yaml: pyyaml

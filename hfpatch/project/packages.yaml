# What `check` knows without an index, beside the list of releases.

# All that every such release installs, of what people import. The keys are the packages that are known through.
needs:
  accelerate: numpy packaging psutil pyyaml torch
  accelerate>=0.26: safetensors
  bitsandbytes: ""
  datasets: dill fsspec huggingface-hub multiprocess numpy packaging pandas pyarrow pyyaml tqdm xxhash
  datasets<5: aiohttp requests
  diffusers: filelock huggingface-hub numpy pillow regex
  einops: ""
  evaluate: datasets requests
  fire: termcolor
  fsspec: ""
  huggingface-hub: filelock packaging pyyaml tqdm typing-extensions
  huggingface-hub<1: requests
  huggingface-hub>=0.15: fsspec
  matplotlib: numpy packaging pillow pyparsing python-dateutil
  nltk: click joblib regex tqdm
  numpy: ""
  packaging: ""
  pandas: numpy python-dateutil
  peft: accelerate transformers
  pillow: ""
  protobuf: ""
  pyarrow: ""
  pyyaml: ""
  requests: certifi urllib3
  rouge-score: absl-py nltk numpy six
  safetensors: ""
  scikit-learn: joblib numpy scipy threadpoolctl
  scipy: numpy
  seaborn: matplotlib pandas
  sentence-transformers: scikit-learn torch transformers
  sentencepiece: ""
  setuptools: ""
  tensorboard: absl-py numpy protobuf
  tiktoken: regex requests
  timm: pyyaml torch torchvision
  tokenizers: ""
  torch: typing-extensions
  torch>=2: filelock jinja2 networkx sympy
  torchaudio: torch
  torchvision: numpy pillow torch
  tqdm: ""
  transformers: huggingface-hub numpy packaging pyyaml regex tokenizers tqdm
  transformers>=4.30: safetensors
  trl: accelerate transformers
  trl>=0.4,<1: datasets
  wandb: pyyaml requests

# Some releases of those bring these in, so that only the index can tell whether they are there.
may_come_along: >
  absl-py aiohttp annotated-types anyio appdirs attrs certifi charset-normalizer click colorama cuda cycler datasets dill
  docstring-parser filelock fsspec gitpython grpcio h11 hf-xet httpcore httpx idna importlib-metadata jinja2 joblib
  markdown markupsafe mpmath multidict multiprocess networkx nltk nvidia packaging pandas pillow platformdirs protobuf
  psutil pydantic pygments pyparsing python-dateutil pytz regex requests responses rich sacremoses safetensors scipy
  sentencepiece sentry-sdk setproctitle setuptools shellingham shtab six sympy tomli torchvision triton typer
  typing-extensions tyro urllib3 werkzeug xxhash yarl zipp

# With those that `lock` may add, these neither bring one of the libraries in nor hold one back.
harmless: >
  autopep8 black blessed build cmake coverage cython fairscale flake8 flash-attn hjson ipdb ipykernel ipywidgets isort
  jupyter jupyterlab markdown2 mypy ninja notebook nvitop pip pre-commit py-cpuinfo pylint pynvml pytest pytest-cov
  python rouge rouge-chinese ruff sse-starlette tensorly triton twine wheel yapf
not_harmless: optimum
# An old release of these asks for the torch or the numpy of its time.
hold_back_if_pinned: librosa matplotlib numba scikit-image scipy spacy streamlit torchaudio torchvision triton

# Modules of Python itself: the first version that lacks each, or with `<` the first that has it.
standard:
  "3.10": formatter parser symbol
  "3.12": asynchat asyncore distutils imp smtpd
  "3.13": aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap nntplib pipes sndhdr sunau telnetlib uu xdrlib
  <3.9: graphlib zoneinfo
  <3.11: tomllib

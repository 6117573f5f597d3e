# The package that provides each module.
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
# Only for looking up: `lock` adds none of these.
never_added:
  Crypto: pycryptodome
  OpenSSL: pyopenssl
  apex: nvidia-apex
  awq: autoawq
  cpuinfo: py-cpuinfo
  deepspeed: deepspeed
  distutils: setuptools
  faiss: faiss-cpu faiss-gpu faiss
  fastchat: fschat
  fitz: pymupdf
  flash_attn: flash-attn
  grpc: grpcio
  jwt: pyjwt
  lm_eval: lm-eval
  mpl_toolkits: matplotlib
  pylab: matplotlib
  pynvml: nvidia-ml-py pynvml nvidia-ml-py3
  vllm: vllm
  xformers: xformers
  zmq: pyzmq

# What each project asks for, of the packages that its training code imports or that decide the stack. Its README
# counts too. `day` is that of the last commit to its file of requirements; a project with no such file has none.
# jobs/NAME.py imports and calls what the project does. `and_today` is added for one more run on today's releases.

mezo:
  title: MeZO
  python: "3.11"
  asks_for: torch transformers==4.28.1 accelerate==0.17.1
qlora:
  title: qlora
  python: "3.11"
  day: 2023-07-19
  asks_for: >
    accelerate==0.21.0 bitsandbytes==0.40.0 evaluate==0.4.0 peft==0.4.0 scikit-learn==1.2.2 sentencepiece==0.1.99
    transformers==4.31.0 wandb==0.15.3
dpo:
  title: direct-preference-optimization
  python: "3.10"
  day: 2023-06-22
  asks_for: >
    datasets==2.12.0 hydra-core==1.3.2 numpy==1.24.3 tensor-parallel==1.2.4 torch==2.0.1 transformers==4.29.2
    wandb==0.15.3
wanda:
  title: wanda
  python: "3.11"
  asks_for: accelerate==0.18.0 datasets==2.11.0 sentencepiece torch transformers==4.28.0 wandb
less:
  title: LESS
  python: "3.10"
  day: 2024-05-16
  asks_for: peft==0.7.1 torch==2.1.2 transformers==4.36.2
simpo:
  title: SimPO
  python: "3.10"
  day: 2024-11-04
  asks_for: >
    accelerate==0.29.2 datasets==2.18.0 numpy==1.26.4 peft==0.7.1 protobuf==3.20.1 rich==11.2.0 sentencepiece==0.2.0
    torch==2.2.2 transformers==4.44.2 trl==0.9.6 wandb==0.13.11
handbook:
  title: alignment-handbook 0.3.0
  python: "3.11"
  day: 2024-09-19
  asks_for: >
    accelerate>=0.29.2 datasets>=2.18.0 evaluate==0.4.0 huggingface-hub>=0.19.2,<1.0 numpy>=1.24.2 peft>=0.9.0
    protobuf<=3.20.2 sentencepiece>=0.1.99 tensorboard transformers>=4.39.3 trl>=0.9.6
alpaca:
  title: stanford_alpaca
  python: "3.11"
  day: 2023-04-15
  asks_for: numpy openai sentencepiece tokenizers>=0.13.3 torch transformers>=4.28.1 wandb
  and_today: openai<1 accelerate
alpaca_lora:
  title: alpaca-lora
  python: "3.11"
  day: 2023-04-15
  asks_for: >
    accelerate bitsandbytes datasets fire git+https://github.com/huggingface/peft.git sentencepiece transformers>=4.28.0
fastchat:
  title: FastChat
  python: "3.11"
  day: 2025-01-11
  asks_for: accelerate>=0.21 numpy peft protobuf sentencepiece torch transformers>=4.31.0 wandb
sd_scripts:
  title: sd-scripts 0.8.7
  python: "3.10"
  day: 2024-03-26
  asks_for: >
    accelerate==0.25.0 diffusers[torch]==0.25.0 huggingface-hub==0.20.1 opencv-python==4.7.0.68 safetensors==0.4.2
    torch==2.1.2 transformers==4.36.2
embeddings:
  title: sentence-transformers 2.2.2
  python: "3.10"
  asks_for: sentence-transformers==2.2.2
llava:
  title: LLaVA
  python: "3.10"
  day: 2024-02-04
  asks_for: >
    accelerate==0.21.0 gradio==4.16.0 numpy peft scikit-learn==1.2.2 sentencepiece==0.1.99 tokenizers==0.15.1
    torch==2.1.2 transformers==4.37.2
qwen:
  title: Qwen
  python: "3.10"
  day: 2024-03-12
  asks_for: accelerate einops peft scipy tiktoken transformers>=4.32.0,<4.38.0
simcse:
  title: SimCSE
  python: "3.8"
  day: 2022-06-26
  asks_for: datasets pandas scikit-learn scipy setuptools torch transformers==4.2.1

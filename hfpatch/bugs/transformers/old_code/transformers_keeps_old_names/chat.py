"""The chat formats that tokenizers without a template of their own used before 4.44."""

from typing import Any

from hfpatch.bugs._shared.removed_names.real_release import way_to_real_release

_CHATML = (
    "{% for turn in messages %}"
    "{{ '<|im_start|>' ~ turn['role'] ~ '\n' ~ turn['content'] ~ '<|im_end|>\n' }}{% endfor %}"
    "{{ '<|im_start|>assistant\n' if add_generation_prompt else '' }}"
)
_ENDED_TURNS = "{% for turn in messages %}{{ turn['content'] ~ eos_token }}{% endfor %}"
_LLAMA_2 = (
    "{% set has_system = messages[0]['role'] == 'system' %}"
    "{% for turn in (messages[1:] if has_system else messages) %}"
    "{% if (turn['role'] == 'user') != (loop.index is odd) %}"
    "{{ raise_exception('The user and the assistant must take turns, and the user begins') }}"
    "{% elif turn['role'] == 'user' %}"
    "{% set preface = '<<SYS>>\n' ~ messages[0]['content'] ~ '\n<</SYS>>\n\n' if has_system and loop.first else '' %}"
    "{{ bos_token ~ '[INST] ' ~ (preface ~ turn['content']).strip() ~ ' [/INST]' }}"
    "{% elif turn['role'] == 'system' %}{{ '<<SYS>>\n' ~ turn['content'].strip() ~ '\n<</SYS>>\n\n' }}"
    "{% elif turn['role'] == 'assistant' %}{{ ' ' ~ turn['content'].strip() ~ ' ' ~ eos_token }}"
    "{% endif %}{% endfor %}"
)
_BY_MODEL = {
    **dict.fromkeys(("llama", "code_llama"), _LLAMA_2),
    **dict.fromkeys(("gpt2", "gpt_neox", "gpt_neox_japanese", "bloom", "whisper"), _ENDED_TURNS),
}
_OTHER_FORMATS = ("blenderbot", "blenderbot_small", "cohere", "gpt_sw3")


def default_chat_template(tokenizer: Any) -> str:
    packages = (each.__module__.split(".") for each in type(tokenizer).__mro__)
    model = next((each[2] for each in packages if each[:2] == ["transformers", "models"]), "")
    if model in _OTHER_FORMATS or (_BY_MODEL.get(model) is _LLAMA_2 and tokenizer.use_default_system_prompt):
        raise ValueError(
            f"hfpatch: the default chat template of this {type(tokenizer).__name__} is not brought back. "
            f"Set tokenizer.chat_template. {way_to_real_release()}"
        )
    return _BY_MODEL.get(model, _CHATML)

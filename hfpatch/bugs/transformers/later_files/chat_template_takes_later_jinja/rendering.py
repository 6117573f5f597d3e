"""Chat templates as later versions render them. It imports jinja2, which an old stack may lack."""

from __future__ import annotations

import datetime
import functools
import json
from typing import Any, Callable, ClassVar, NoReturn

import jinja2
import jinja2.ext
import jinja2.sandbox

_FOR_TOKENS = ("padding", "truncation", "max_length", "return_tensors")


class _Generation(jinja2.ext.Extension):
    """The tag marks what the assistant says, and adds no text."""

    tags: ClassVar[set[str]] = {"generation"}

    def parse(self, parser: Any) -> Any:
        line = next(parser.stream).lineno
        return jinja2.nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True), lineno=line)


@functools.lru_cache(maxsize=32)
def compiled(text: str, environment: jinja2.Environment, report: Callable[[], object]) -> jinja2.Template:
    """It changes the environment. `report` hears when that has changed a text."""
    plain = environment.filters.setdefault("plain_tojson", environment.filters["tojson"])

    def tojson(
        value: Any, ensure_ascii: bool = False, indent: Any = None, separators: Any = None, sort_keys: bool = False
    ) -> str:
        found = json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys)
        if plain is jinja2.filters.do_tojson and found != jinja2.utils.htmlsafe_json_dumps(value, indent=indent):
            report()
        return found

    def strftime_now(form: str) -> str:
        report()
        return datetime.datetime.now().strftime(form)

    environment.add_extension(jinja2.ext.loopcontrols)
    if not any("generation" in each.tags for each in environment.extensions.values()):
        environment.add_extension(_Generation)
    environment.filters["tojson"] = tojson
    environment.globals.update(strftime_now=strftime_now, tools=None, documents=None)
    return environment.from_string(text)


def _raise_exception(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


@functools.lru_cache(maxsize=None)
def _sandbox() -> jinja2.Environment:
    environment = jinja2.sandbox.ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    environment.globals["raise_exception"] = _raise_exception
    return environment


def chosen(tokenizer: Any, wanted: str | None, tools: Any) -> str:
    """`wanted` is a template, or the name of one of the tokenizer's."""
    given = getattr(tokenizer, "chat_template", None) or tokenizer.init_kwargs["chat_template"]
    named = {each["name"]: each["template"] for each in given} if isinstance(given, list) else given
    if not isinstance(named, dict):
        return wanted or named
    usual = "tool_use" if tools is not None and "tool_use" in named else "default"
    if not wanted and usual not in named:
        raise ValueError(f"hfpatch: the tokenizer has no default template. Pass chat_template=, one of {sorted(named)}")
    return named.get(wanted, wanted) if wanted else named[usual]


def apply_chat_template(
    tokenizer: Any,
    conversation: Any,
    *,
    chat_template: str | None = None,
    add_generation_prompt: bool = False,
    tokenize: bool = True,
    return_dict: bool = False,
    **options: Any,
) -> Any:
    """For the versions that have none. Other keywords go to the template, but for those of the tokenizer's call."""
    for_tokens = {key: options.pop(key) for key in _FOR_TOKENS if key in options}
    for key in {"continue_final_message", "return_assistant_tokens_mask"}.intersection(options):
        if options.pop(key):
            raise TypeError(f"hfpatch: the apply_chat_template() of this transformers does not take {key}")
    text = chosen(tokenizer, chat_template, options.get("tools"))
    template = compiled(text, _sandbox(), bool)  # there was no result to correct
    is_batch = bool(conversation) and isinstance(conversation[0], (list, tuple))
    names = {**tokenizer.special_tokens_map, "add_generation_prompt": add_generation_prompt, **options}
    texts = [template.render(messages=each, **names) for each in (conversation if is_batch else [conversation])]
    prompt = texts if is_batch else texts[0]
    if not tokenize:
        return prompt
    tokens = tokenizer(prompt, add_special_tokens=False, **for_tokens)
    return tokens if return_dict else tokens["input_ids"]

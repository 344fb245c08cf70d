"""Reads an ordinary command line without Typer, which takes longer to load than a search takes.

Both read the same parameters. Anything unusual or wrong is left to Typer, which has the help and the error messages.
"""

import math
from collections.abc import Sequence
from typing import Any, get_args

from memctl.cli.command import REQUIRED, Argument, Option, Parameter


def parse(parameters: Sequence[Parameter], words: Sequence[str]) -> dict[str, Any] | None:
    values = {parameter.name: parameter.default for parameter in parameters}
    options = {parameter.flag: parameter for parameter in parameters if isinstance(parameter.form, Option)}
    positions = (parameter for parameter in parameters if isinstance(parameter.form, Argument))
    remaining = iter(words)
    many: Parameter | None = None  # Once it is reached, it takes all further arguments.
    try:
        for word in remaining:
            if word != "-" and word.startswith("-"):
                option = options[word]
                if option.type is bool:
                    values[option.name] = True
                elif _takes_many(option):
                    values[option.name] = [*(values[option.name] or ()), next(remaining)]
                else:
                    values[option.name] = _convert(option, next(remaining))
            elif many:
                values[many.name].append(word)
            elif _takes_many(parameter := next(positions)):
                many = parameter
                values[many.name] = [word]
            else:
                values[parameter.name] = _convert(parameter, word)
    except (KeyError, StopIteration, ValueError):
        return None
    return None if REQUIRED in values.values() else values


def _takes_many(parameter: Parameter) -> bool:
    return list[str] in (parameter.type, *get_args(parameter.type))


def _convert(parameter: Parameter, text: str) -> object:
    kinds = {parameter.type} if isinstance(parameter.type, type) else set(get_args(parameter.type)) - {type(None)}
    if kinds == {str}:
        return text
    if kinds not in ({int}, {float}) or not isinstance(form := parameter.form, Option) or not text.isascii():
        raise ValueError(text)
    number = kinds.pop()(text)
    if not (form.min or 0) <= number <= (form.max or math.inf):
        raise ValueError(text)
    return number

"""Arithmetic on named arrays, through a restricted evaluator that runs no code."""

import ast
import math
import operator
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import simpleeval

from heatuq.errors import InputError, suggestion

FUNCTIONS = {
    "sqrt": np.sqrt, "exp": np.exp, "log": np.log, "log10": np.log10, "abs": np.abs,
    "sin": np.sin, "cos": np.cos, "tan": np.tan, "min": np.minimum, "max": np.maximum,
}  # fmt: skip
OPERATORS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.Pow: operator.pow, ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}  # fmt: skip
CONSTANTS = {"pi": math.pi}
GRAMMAR = f"Use numbers, names, + - * / ** and {', '.join(FUNCTIONS)}."


@cache
def _parse(formula: str) -> ast.expr:
    try:
        # Engineers write powers with ^.
        tree = ast.parse(" ".join(formula.replace("^", "**").split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"'{formula}' is not a formula. {GRAMMAR}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            name = getattr(node.func, "id", "")
            allowed = name in FUNCTIONS and len(node.args) == FUNCTIONS[name].nin
        elif isinstance(node, ast.Constant):
            allowed = type(node.value) in (int, float)
            # As floats, a tower of powers overflows at once and does not fill the memory.
            node.value = np.float64(repr(node.value)) if allowed else node.value
        else:
            allowed = isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Name, ast.Load, *OPERATORS))
        if not allowed:
            raise InputError(f"'{formula}' is more than arithmetic. {GRAMMAR}")
    return tree


def names_in(formula: str) -> set[str]:
    nodes = list(ast.walk(_parse(formula)))
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    return {node.id for node in nodes if isinstance(node, ast.Name) and id(node) not in called}


def evaluate(formula: str, values: Mapping[str, Any]) -> Any:
    """Works on arrays, and on pint quantities, which is how units are checked."""
    names = {**CONSTANTS, **values}
    for name in sorted(names_in(formula) - names.keys()):
        raise InputError(f"'{name}' is no input or earlier output. {suggestion(name, values)}")
    evaluator = simpleeval.SimpleEval(OPERATORS, FUNCTIONS, names, allowed_attrs={})
    with np.errstate(all="ignore"):
        return evaluator.eval(formula, previously_parsed=_parse(formula))

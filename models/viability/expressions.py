"""Checked expression trees, parsed from what users type.

Text is split into a few kinds of token, its names are masked, and only then does Python's parser
see it. The tree that results holds numbers, known names and the operations listed here, so no
user text can reach generated code.
"""

import ast
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from ecoleeway.models.errors import InputError, refusal, unknown_name

MAX_LENGTH = 2000
MAX_DEPTH = 100
_MAX_NODES = 4000


class Call(NamedTuple):
    operation: str
    arguments: tuple["Expression", ...]


# A number, a name, or an operation on further expressions.
Expression = float | str | Call

ONE_ARGUMENT = (
    "abs", "sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan",
    "sinh", "cosh", "tanh", "floor", "ceil", "sign",
)  # fmt: skip
# How many arguments each function takes; None for two or more.
FUNCTIONS: dict[str, int | None] = {
    **dict.fromkeys(ONE_ARGUMENT, 1),
    **{"ln": 1, "pow": 2, "atan2": 2, "hypot": 2, "where": 3, "clip": 3, "min": None, "max": None},
}
WORDS = ("and", "or", "not", "if", "else")
NAME = re.compile(r"[^\W\d]\w*")
# What `t` stands for, unless the model has its own. No user's name can contain a space.
TIME = "time since the start"

_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|(?P<name>{NAME.pattern})"
    r"|(?P<sign>\*\*|[<>=!]=|[-+*/%^<>(),−×·≤≥])|(?P<other>\S)"
)
_RESPELLED = {"^": "**", "−": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">="}
_OPERATORS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%", ast.Pow: "pow",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.And: "and", ast.Or: "or",
}  # fmt: skip
_TOO_DEEP = f"It is nested more than {MAX_DEPTH} deep. Name parts of it under [quantities]."


def call(operation: str, *arguments: Expression) -> Call:
    return Call(operation, arguments)


def parse(text: str, known: Collection[str], where: str) -> Expression:
    """The tree of `text`, whose names must be among `known`. Errors begin with `where`."""
    if len(text) > MAX_LENGTH:
        raise refusal("expression_too_long", where=where, count=len(text), most=MAX_LENGTH)
    return _parse(" ".join(text.split()), tuple(known), where)


@lru_cache(maxsize=1024)
def _parse(text: str, known: tuple[str, ...], where: str) -> Expression:
    return _Parser(text, known, where).tree()


def names_in(expression: Expression) -> Iterator[str]:
    if isinstance(expression, str):
        yield expression
    elif isinstance(expression, Call):
        for argument in expression.arguments:
            yield from names_in(argument)


def operations_in(expression: Expression) -> int:
    return 1 + sum(map(operations_in, expression.arguments)) if isinstance(expression, Call) else 0


def slack_of(condition: Expression, where: str) -> Expression:
    """A number that is zero or more exactly where `condition` holds."""
    match condition:
        case Call(">=" | ">", (larger, smaller)) | Call("<=" | "<", (smaller, larger)):
            return larger if smaller == 0.0 else call("-", larger, smaller)
        case Call("and", parts):
            return call("min", *(slack_of(part, where) for part in parts))
        case Call("or", parts):
            return call("max", *(slack_of(part, where) for part in parts))
        case Call("not", (part,)):
            return call("neg", slack_of(part, where))
        case Call("where", (test, if_true, if_false)):
            return call("where", test, slack_of(if_true, where), slack_of(if_false, where))
    raise refusal("not_an_inequality", where=where)


class _Parser:
    def __init__(self, text: str, known: tuple[str, ...], where: str) -> None:
        self.text, self.known, self.where = text, known, where
        self.nodes = 0
        self.tokens: dict[int, re.Match[str]] = {}  # By offset in the masked text.
        self.masked = ""
        for token in _TOKEN.finditer(text):
            self.tokens[len(self.masked)] = token
            self.masked += self._mask(token) + " "

    def _mask(self, token: re.Match[str]) -> str:
        if token["other"]:
            advice = {"=": " Compare with <=, >= or ==.", "&": " Write `and`.", "|": " Write `or`."}
            raise self._error(f"'{token[0]}' is not allowed here.{advice.get(token[0], '')}", token)
        if token["number"]:
            if self.text[token.end() :].startswith("%"):
                raise self._error("Write a percentage as a share: 0.05 for 5%.", token)
            return "0"
        if token["name"] and token[0] not in WORDS:
            return "_"  # Also frees Python's keywords, such as `yield` and `lambda`, as names.
        return _RESPELLED.get(token[0], token[0])

    def _error(self, problem: object, token: re.Match[str] | None = None) -> InputError:
        start, end = token.span() if token else (0, len(self.text))
        first = max(0, start - 50)
        excerpt = self.text[first : start + 70]
        pointer = " " * (start - first) + "^" * max(1, min(end - start, 70))
        return refusal(
            "bad_expression", where=self.where, problem=problem, excerpt=excerpt, pointer=pointer
        )

    def _token_at(self, offset: int) -> re.Match[str]:
        return self.tokens[max(start for start in self.tokens if start <= offset)]

    def tree(self) -> Expression:
        if not self.tokens:
            raise self._error("The expression is empty.")
        try:
            return self._convert(ast.parse(self.masked, mode="eval").body, depth=0)
        except (RecursionError, MemoryError):
            raise self._error(_TOO_DEEP) from None
        except SyntaxError as error:
            offset = error.offset - 1 if error.offset else len(self.masked)
            if "too many" in error.msg:
                problem = _TOO_DEEP
            elif self.text.count("(") != self.text.count(")"):
                problem = "The brackets do not match."
            else:
                problem = "An operator or a value is missing here. Write products as 2*x."
            raise self._error(problem, self._token_at(max(0, offset))) from None

    def _convert(self, node: ast.expr, depth: int) -> Expression:
        self.nodes += 1
        if depth > MAX_DEPTH or self.nodes > _MAX_NODES:
            raise self._error(_TOO_DEEP)
        token = self.tokens[node.col_offset]

        def convert(*children: ast.expr) -> list[Expression]:
            return [self._convert(child, depth + 1) for child in children]

        match node:
            case ast.Constant():
                if (number := float(token[0])) > 1e300:
                    raise self._error("This number is too large.", token)
                return number
            case ast.Name():
                return self._name(token)
            case ast.UnaryOp(operator, operand):
                (inner,) = convert(operand)
                if isinstance(operator, ast.UAdd):
                    return inner
                if isinstance(operator, ast.Not):
                    return call("not", inner)
                return -inner if isinstance(inner, float) else call("neg", inner)
            case ast.BinOp(left, operator, right):
                return call(_OPERATORS[type(operator)], *convert(left, right))
            case ast.BoolOp(operator, values):
                return _paired(_OPERATORS[type(operator)], convert(*values))
            case ast.Compare(left, operators, rights):
                links = zip(operators, [left, *rights], rights, strict=False)
                if all(type(operator) in _OPERATORS for operator in operators):
                    pairs = [call(_OPERATORS[type(op)], *convert(a, b)) for op, a, b in links]
                    return _paired("and", list(pairs))
            case ast.IfExp(test, if_true, if_false):
                return call("where", *convert(test, if_true, if_false))
            case ast.Call(ast.Name() as function, arguments, []):
                return self._function(self.tokens[function.col_offset], convert(*arguments))
            case ast.Tuple():
                raise self._error("A comma is out of place. Write decimals as 0.5.", token)
        raise self._error("This is not arithmetic. Write products as 2*(x + 1).", token)

    def _name(self, token: re.Match[str]) -> Expression:
        if token[0] in self.known:
            return token[0]
        if token[0] == "pi":
            return 3.141592653589793
        if token[0] == "t":
            return TIME
        raise self._error(unknown_name("name", token[0], self.known), token)

    def _function(self, token: re.Match[str], arguments: list[Expression]) -> Expression:
        name = token[0]
        if name not in FUNCTIONS:
            if name in self.known:
                raise self._error(f"'{name}' is not a function. Write {name}*(…).", token)
            raise self._error(unknown_name("function", name, FUNCTIONS), token)
        wanted = FUNCTIONS[name]
        if len(arguments) != wanted if wanted else len(arguments) < 2:
            count = {None: "two or more arguments", 1: "one argument"}.get(wanted)
            raise self._error(f"{name} takes {count or f'{wanted} arguments'}.", token)
        if name == "clip":
            return call("min", call("max", *arguments[:2]), arguments[2])
        if wanted is None:
            return _paired(name, arguments)
        return call("log" if name == "ln" else name, *arguments)


def _paired(operation: str, parts: list[Expression]) -> Expression:
    """A balanced tree of two-argument calls, so that long lists add little depth."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return call(operation, _paired(operation, parts[:half]), _paired(operation, parts[half:]))

"""The cell magics that `%load_ext obx` adds. Each saves its result with `--out NAME`."""

import argparse
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, get_args, get_origin

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring

import obx
from obx.api import OF_THE_SPEC, Setup
from obx.api.explainer import Explainer
from obx.base.options import DeclaredOption, declared_options

_OF_A_SPEC = declared_options(Setup, *OF_THE_SPEC, "database")
_OF_SPARQL = declared_options(Explainer.sparql)
_OF_ASK = declared_options(Explainer.ask, "over", "positive", "timeout")


def _magic(options: Mapping[str, DeclaredOption]) -> Callable[[Any], Any]:
    """Make a method a cell magic, with `--out` and a flag for each of the options."""

    def decorate(method: Any) -> Any:
        method = no_var_expand(cell_magic(method))
        method = argument("-o", "--out", metavar="NAME", help="Save the result in this variable.")(
            method
        )
        for declared in reversed(list(options.values())):
            flag = argument(
                declared.flag,
                dest=declared.name,
                default=argparse.SUPPRESS,
                help=declared.option.help,
                **_how_to_parse(declared),
            )
            method = flag(method)
        return method

    return decorate


def _how_to_parse(declared: DeclaredOption) -> dict[str, Any]:
    """The keywords that tell argparse an option's type."""
    if declared.type is bool:
        return {"action": "store_true"}
    if get_origin(declared.type) is Literal:
        return {"choices": get_args(declared.type)}
    kinds = get_args(declared.type) or (declared.type,)
    kind = next((kind for kind in (int, float) if kind in kinds), str)
    return {"type": kind, "metavar": declared.option.metavar}


def _given(parsed: argparse.Namespace, options: Mapping[str, DeclaredOption]) -> dict[str, Any]:
    """The options that the user gave; the others keep their defaults."""
    return {name: value for name, value in vars(parsed).items() if name in options}


@magics_class
class ObxMagics(Magics):
    shell: Any

    @magic_arguments()
    @argument("--ontology", action="append", default=[], help="An ontology in a variable.")
    @_magic(_OF_A_SPEC)
    def obx_spec(self, line: str, cell: str) -> Any:
        """Read the cell as a specification."""
        parsed = parse_argstring(self.obx_spec, line)

        def read() -> obx.Spec:
            ontologies = list(map(self._value, parsed.ontology))
            spec = obx.parse_spec(cell, ontologies=ontologies, **_given(parsed, _OF_A_SPEC))
            for warning in spec.warnings:
                print(f"warning: {warning}", file=sys.stderr)
            return spec

        return self._run(read, parsed.out)

    @magic_arguments()
    @argument("explainer", help="An Explainer.")
    @argument("table", help="A DataFrame.")
    @_magic(_OF_SPARQL)
    def obx_sparql(self, line: str, cell: str) -> Any:
        """Answer the cell, a SPARQL query, over a table's rows and their explanations."""
        parsed = parse_argstring(self.obx_sparql, line)
        explainer, table = self._value(parsed.explainer), self._value(parsed.table)
        if not isinstance(explainer, Explainer):
            raise UsageError(f"{parsed.explainer} is not an Explainer")
        keywords = _given(parsed, _OF_SPARQL)
        return self._run(partial(explainer.sparql, cell, table, **keywords), parsed.out)

    @magic_arguments()
    @argument("model", help="An Explainer, or a Boolean model.")
    @argument("bindings", nargs="*", metavar="VARIABLE=VALUE", help="Such as u=df.iloc[0].")
    @_magic(_OF_ASK)
    def obx_ask(self, line: str, cell: str) -> Any:
        """Answer the cell, an ExplAIner query."""
        parsed = parse_argstring(self.obx_ask, line)
        model, keywords = self._value(parsed.model), _given(parsed, _OF_ASK)
        for binding in parsed.bindings:
            name, equals, expression = binding.partition("=")
            if not equals:
                raise UsageError(f"write a binding as VARIABLE=VALUE, not {binding}")
            keywords[name] = self._value(expression)
        ask = model.ask if isinstance(model, Explainer) else partial(obx.ask, model)
        return self._run(partial(ask, cell, **keywords), parsed.out)

    def _value(self, expression: str) -> Any:
        return self.shell.ev(expression)

    def _run(self, compute: Callable[[], Any], name: str | None) -> Any:
        if name is not None and not name.isidentifier():
            raise UsageError(f"--out takes the name of a variable, not {name}")
        try:
            result = compute()
        except obx.ObxError as error:
            # IPython shows a UsageError without a traceback.
            raise UsageError(str(error)) from None
        if name is not None:
            self.shell.user_ns[name] = result
        return result


def load_ipython_extension(shell: Any) -> None:
    shell.register_magics(ObxMagics)

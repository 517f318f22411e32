"""The cell magics that `%load_ext obx` adds. Each saves its result with `--out NAME`."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring

import obx

_out = argument("-o", "--out", metavar="NAME", help="Save the result in this variable.")
_timeout = argument("--timeout", type=float, metavar="SECONDS", help="The time limit.")


@magics_class
class ObxMagics(Magics):
    shell: Any

    @magic_arguments()
    @argument("--ontology", action="append", default=[], help="An ontology in a variable.")
    @argument("--language", default="en", help="The language of the labels.")
    @argument("--ignore-missing-imports", action="store_true")
    @argument("--logic", default="horn", help="horn, or dl-lite.")
    @argument("--skos", action="store_true", help="Read concepts as classes.")
    @_out
    @no_var_expand
    @cell_magic
    def obx_spec(self, line: str, cell: str) -> Any:
        """Read the cell as a specification."""
        given = parse_argstring(self.obx_spec, line)

        def read() -> obx.Spec:
            spec = obx.parse_spec(
                cell,
                ontologies=list(map(self._value, given.ontology)),
                language=given.language,
                logic=given.logic,
                skos=given.skos,
                ignore_missing_imports=given.ignore_missing_imports,
            )
            for warning in spec.warnings:
                print(f"warning: {warning}", file=sys.stderr)
            return spec

        return self._run(read, given.out)

    @magic_arguments()
    @argument("explainer", help="An Explainer.")
    @argument("table", help="A DataFrame.")
    @_timeout
    @_out
    @no_var_expand
    @cell_magic
    def obx_sparql(self, line: str, cell: str) -> Any:
        """Answer the cell, a SPARQL query, over a table's rows and their explanations."""
        given = parse_argstring(self.obx_sparql, line)
        explainer, table = self._value(given.explainer), self._value(given.table)
        if not isinstance(explainer, obx.Explainer):
            raise UsageError(f"{given.explainer} is not an Explainer")
        return self._run(
            partial(explainer.sparql, cell, table, **_set(given, "timeout")), given.out
        )

    @magic_arguments()
    @argument("model", help="An Explainer, or a Boolean model.")
    @argument("bindings", nargs="*", metavar="VARIABLE=VALUE", help="Such as u=df.iloc[0].")
    @argument("--over", choices=["attributes", "terms"], help="What an Explainer's features are.")
    @_timeout
    @_out
    @no_var_expand
    @cell_magic
    def obx_ask(self, line: str, cell: str) -> Any:
        """Answer the cell, an ExplAIner query."""
        given = parse_argstring(self.obx_ask, line)
        model, keywords = self._value(given.model), _set(given, "over", "timeout")
        for binding in given.bindings:
            name, equals, expression = binding.partition("=")
            if not equals:
                raise UsageError(f"write a binding as VARIABLE=VALUE, not {binding}")
            keywords[name] = self._value(expression)
        ask = model.ask if isinstance(model, obx.Explainer) else partial(obx.ask, model)
        return self._run(partial(ask, cell, **keywords), given.out)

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


def _set(given: Any, *options: str) -> dict[str, Any]:
    """The options that the user gave; the others keep their defaults."""
    return {name: value for name in options if (value := getattr(given, name)) is not None}

"""All that is public, a line for each name. `python -m tests.manual.surface` stores it in surface.txt."""

import ast
import dataclasses
import inspect
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import typer
from typer.core import TyperArgument

from sameas.cli.help import choices
from sameas.cli.main import app

STORED = Path(__file__).with_suffix(".txt")
PACKAGES = ("sameas", "sameas.inference", "sameas.spark")

# Users are given these, so their constructors are not public.
RETURNED = {
    *("AuthorClustering", "Change", "Clustering", "Evidence", "Explanation", "Linked", "NilClusters", "Update"),
    *("Event", "Match", "Placement"),
    *("Alternatives", "Best", "CandidateGraph", "Marginals", "PartitionResult", "Posterior", "Report", "Stars"),
}
# The one attribute in which a public class keeps its inside, for other modules of the package to use.
INTERNAL = {
    *("AuthorClusterer.options", "AuthorClustering.found", "Clusterer.options", "Clustering.found"),
    *("FactorGraph.model", "KnowledgeBase.snapshot", "Linker.pipeline"),
}
_OPERATORS = ("__contains__", "__getitem__", "__iter__", "__len__")


def signature(function):
    """Without annotations, which may be made more exact, and without `self`."""
    given = inspect.signature(function)
    kept = [
        parameter.replace(annotation=parameter.empty, default=_shown_default(parameter.default))
        for parameter in given.parameters.values()
        if parameter.name != "self"
    ]
    return str(given.replace(parameters=kept, return_annotation=given.empty)).replace("'", '"')


class _Bare(str):
    __repr__ = str.__str__


def _shown_default(value):
    if dataclasses.is_dataclass(value) and value == type(value)():
        return _Bare(f"{type(value).__name__}()")
    return value


def exported(package):
    module = import_module(package)
    return {name: getattr(module, name) for name in module.__all__}


def members(kind):
    """A class's own public methods, properties and fields, by name. A field is None."""
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    found = dict.fromkeys([*fields, *getattr(kind, "_fields", ()), *_assigned(kind)])
    for base in kind.__mro__:
        if base.__module__.startswith("sameas"):
            found |= {name: getattr(kind, name) for name in vars(base) if name not in found}
    found = {name: member for name, member in found.items() if f"{kind.__name__}.{name}" not in INTERNAL}
    return {name: member for name, member in found.items() if not name.startswith("_") or name in _OPERATORS}


def _assigned(kind):
    """The attributes that its methods set on `self`."""
    nodes = ast.walk(ast.parse(inspect.getsource(kind)))
    stores = (node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    return [node.attr for node in stores if getattr(node.value, "id", None) == "self"]


def python_names(package):
    for name, value in exported(package).items():
        if inspect.isfunction(value):
            yield name + signature(value)
        elif not inspect.isclass(value) or issubclass(value, Exception):
            yield name
        else:
            yield name if name in RETURNED else name + signature(value)
            for attribute, member in sorted(members(value).items()):
                is_method = callable(member) and not isinstance(member, property | cached_property)
                yield f"{name}.{attribute}{signature(member) if is_method else ''}"


def commands(command=None, path="sameas"):
    """Each command and group, by what is typed to reach it."""
    command = command or typer.main.get_command(app)
    found = {path: command}
    for name, below in getattr(command, "commands", {}).items():
        found |= commands(below, f"{path} {name}")
    return found


def command_lines():
    for path, command in sorted(commands().items()):
        arguments = [one for one in command.params if isinstance(one, TyperArgument)]
        shapes = [
            (("{}" if one.required else "[{}]").format("ARG..." if one.nargs < 0 else "ARG")) for one in arguments
        ]
        yield " ".join([path, *shapes])
        for option in sorted((one for one in command.params if one not in arguments), key=lambda one: one.opts):
            values = [] if option.is_flag else ["|".join(choices(command, option)) or "VALUE"] * option.nargs
            facts = ["required"] * option.required + ["repeatable"] * option.multiple
            facts += [f"default {option.default}"] * (option.default is not None and not option.is_flag)
            facts += [f"or ${option.envvar}"] * bool(option.envvar)
            yield " ".join([path, "/".join(option.opts + option.secondary_opts), *values]) + "".join(
                f", {fact}" for fact in facts
            )


def api():
    from sameas.server.access import Access
    from sameas.server.app import make_app

    described = make_app(SimpleNamespace(access=Access(), kb_name=None)).openapi()
    return described["paths"], described["components"]["schemas"]


def routes():
    """The names of each route's query parameters."""
    return {
        f"{method.upper()} {path}": [one["name"] for one in operation.get("parameters", ()) if one["in"] == "query"]
        for path, operations in sorted(api()[0].items())
        for method, operation in sorted(operations.items())
    }


def http_lines():
    for route, parameters in routes().items():
        yield route + (f"?{'&'.join(parameters)}" if parameters else "")
    for name, schema in sorted(api()[1].items()):
        keys = [key + "?" * (key not in schema.get("required", ())) for key in schema.get("properties", ())]
        yield f"{name} {{{', '.join(keys or schema.get('enum', ()))}}}"


def listing():
    parts = {package: python_names(package) for package in PACKAGES} | {
        "commands": command_lines(),
        "HTTP": http_lines(),
    }
    return "\n".join(f"# {title}\n" + "".join(f"{line}\n" for line in lines) for title, lines in parts.items())


if __name__ == "__main__":
    STORED.write_text(listing(), encoding="utf-8", newline="\n")

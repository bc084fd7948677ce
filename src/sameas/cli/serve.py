"""`sameas serve`."""

import os
import signal
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from sameas.cli.options.linking import LinkerKb, LinkerModel
from sameas.cli.terminal import Quiet, Threads, reporting, say
from sameas.errors import SameasError, import_extra
from sameas.formats.limits import MB
from sameas.runtime.progress import notes
from sameas.server.access import Access, stored_seed

_ACCESS = "Access"


def serve(
    table: Annotated[
        Path | None, typer.Argument(metavar="[TABLE]", help="A table to open in the Review view.", show_default=False)
    ] = None,
    kb: LinkerKb = None,
    model: LinkerModel = None,
    state: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="A state of `sameas cluster`, to search and change row by row."),
    ] = None,
    entity_prefix: Annotated[
        str | None,
        typer.Option(metavar="IRI", help="What turns the KB's ids into addresses, for GERBIL and OpenRefine."),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where reviews are kept.", show_default="your data folder")
    ] = None,
    port: Annotated[int, typer.Option("--port", min=0, max=65535, metavar="PORT", help="0 takes a free one.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Beyond loopback, this needs a token.", rich_help_panel=_ACCESS)
    ] = Access.host,
    token: Annotated[
        str | None,
        typer.Option(
            metavar="SECRET",
            envvar="SAMEAS_TOKEN",
            help="Ask every client for this. Prefer the variable: other users can see a command line.",
            rich_help_panel=_ACCESS,
        ),
    ] = None,
    no_token: Annotated[
        bool, typer.Option("--no-token", help="Let all link, beyond loopback too.", rich_help_panel=_ACCESS)
    ] = False,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another name of this server. Can be repeated.", rich_help_panel=_ACCESS),
    ] = None,
    max_body: Annotated[
        int, typer.Option(min=1, metavar="MB", help="The longest request.", rich_help_panel=_ACCESS)
    ] = Access.body_bytes // MB,
    max_upload: Annotated[
        int, typer.Option(min=1, metavar="MB", help="The largest table to upload.", rich_help_panel=_ACCESS)
    ] = Access.upload_bytes // MB,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Serve a page to link texts and review clusters, with a JSON API, NIF and OpenRefine's reconciliation."""
    access = Access(host, token, no_token, tuple(allow_host or ()), max_body * MB, max_upload * MB)
    # The matrices are small, and the linear algebra library's idle threads would spin on the workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for module in ("fastapi", "uvicorn"):
        import_extra(module, "server", "sameas serve")
    from platformdirs import user_data_path

    from sameas.formats.storage.files import check_destination, empty_file, read_bytes
    from sameas.server.app import listen, make_app, make_server
    from sameas.server.review.folder import Options
    from sameas.server.services import Services

    data = data or user_data_path("sameas", appauthor=False) / "reviews"
    if data.exists() and not data.is_dir():
        raise SameasError(f"{data}: this is a file. Give --data a folder to keep reviews in.")
    content = b"" if table is None else read_bytes(table)
    if table is not None:
        if not content:
            raise empty_file(table)
        data.mkdir(0o700, parents=True, exist_ok=True)
        check_destination(data / "table")

    with listen(host, port) as listener, reporting(quiet), suppress(KeyboardInterrupt):
        if token and token != os.environ.get("SAMEAS_TOKEN"):
            notes.warning("Other users of this machine can read --token in the list of processes. Use SAMEAS_TOKEN.")
        if kb and not token:
            access = replace(access, key_seed=stored_seed(data / "openrefine.key"))
        services = Services(kb, model, entity_prefix, data, access, threads, state)

        def announce() -> None:
            review = table and services.reviews.add_file(content, Options(name=table.name))
            view = f"#review/{review}" if review else ""
            _announce(access, listener.getsockname()[1], view, services.reviews.home, has_own_kb=kb is not None)
            if state:
                token_is = "your token" if access.token else "the token above; SAMEAS_TOKEN sets one that lasts"
                notes.info(f"{state} is served under /api/state, to clients that send {token_is}.")

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it, too, ends in an orderly way
        make_server(make_app(services, announce)).run([listener])


def _announce(access: Access, port: int, view: str, data: Path, has_own_kb: bool) -> None:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(access.host, access.host)
    origin = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
    tools = f"{origin}/key/{access.key}" if access.token or has_own_kb else origin
    # The user's own token outlives the run, so it stays out of logs.
    query = "" if access.token else f"?token={access.run_token}"
    say(f"Serving at {origin}/{query}{view}", "bold")
    notes.info(f"  OpenRefine  {tools}/reconcile\n  GERBIL      {tools}/nif\n  JSON API    {origin}/openapi.json")
    notes.info(f"Reviews are kept in {data}. Ctrl-C stops the server.")

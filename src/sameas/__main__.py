"""The `sameas` command as a process."""

from sameas.formats.drafts import remove_own
from sameas.interruption import stopping_promptly


def run() -> None:
    with stopping_promptly(remove_own):
        from sameas.cli.main import main

        main()


if __name__ == "__main__":
    run()

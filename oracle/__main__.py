"""The `oracle` command."""

import sys


def main() -> None:
    # An agent waits for these, so they skip the imports of the full command line.
    if sys.argv[1:2] in (["check"], ["mcp"]):
        from verification_oracle import commands

        sys.exit(commands.main(sys.argv[1:], "oracle"))

    from oracle import cli

    cli.main()


if __name__ == "__main__":
    main()

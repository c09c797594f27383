"""Print the code that makes a shell complete commands, options, their choices and paths.

Put the line for your shell in its start-up file; for zsh, after `compinit`:

  eval "$(wakeline completion bash)"
  eval "$(wakeline completion zsh)"
  wakeline completion fish | source

Example: wakeline completion bash
"""

import argparse

from argcomplete.shell_integration import shellcode


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish"], type=str.lower)


def run(args: argparse.Namespace) -> None:
    print(shellcode(["wakeline"], shell=args.shell))
